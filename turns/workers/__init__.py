"""The processes that drive turns."""
