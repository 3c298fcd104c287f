"""Signed deliveries from other systems, each of which starts a turn."""
