"""The catalogue of tools."""
