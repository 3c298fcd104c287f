"""CSV and XLSX files, as people save them, read into rows."""
