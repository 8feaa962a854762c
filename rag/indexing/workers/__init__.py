"""Sharing a build's reading and embedding with workers on other machines."""
