"""Reads a table of any format as its reader would: its parts, its headers, and each row."""
