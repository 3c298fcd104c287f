"""A session as a conversation: what was asked, what the agent said, and what really happened."""
