"""Tells people what changed between two editions: in a terminal, a table or an answer."""
