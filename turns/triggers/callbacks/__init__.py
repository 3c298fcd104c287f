"""Telling a configured URL that a turn has ended."""
