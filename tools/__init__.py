"""What can be done: tool declarations, and the base that every layer shares."""
