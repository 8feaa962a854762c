"""The one reader of XLSX, CSV and TSV files, for documents, data tables and batches."""
