"""The rows of callbacks."""
