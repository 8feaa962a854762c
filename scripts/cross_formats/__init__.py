"""Saves rules of known content in every format, and counts what the readers get wrong."""
