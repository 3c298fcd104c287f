"""Turns that no person starts: webhooks and schedules. Callbacks tell of their ends."""
