"""Searching, exporting and verifying the record of turns."""
