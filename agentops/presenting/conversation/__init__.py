"""A session as a conversation."""
