"""A session's workspace: which it is, making it, its labels and its end."""
