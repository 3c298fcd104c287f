"""Forking a turn, and reading its replay beside it."""
