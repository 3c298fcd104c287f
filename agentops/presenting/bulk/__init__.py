"""Similar requests, side by side."""
