"""Connectors for hosted sandboxes, each on its maker's SDK."""
