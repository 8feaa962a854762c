"""What the indexed folders hold, and how that differs from the index."""
