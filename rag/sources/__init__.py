"""Evidence from outside the documents: dates, arithmetic, tables and the web."""
