"""What people ask: entries for the question log, and what is read from it."""
