"""Preferences and the delivery log."""
