"""Question files, metrics and reports."""
