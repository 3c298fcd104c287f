"""Lifetimes, legal holds, and erasing a conversation or a person's content."""
