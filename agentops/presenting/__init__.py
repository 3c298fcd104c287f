"""Rows, sentences and files that the console and the API both show. Nothing here is HTML."""
