"""The index in PostgreSQL: its documents, files, keyword search and vector search."""
