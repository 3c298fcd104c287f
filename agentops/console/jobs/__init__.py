"""Background work outside turns."""
