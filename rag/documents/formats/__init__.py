"""Readers for the formats that have no fixed pages, and how to tell formats apart."""
