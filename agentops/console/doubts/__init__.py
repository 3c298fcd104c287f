"""Writes whose outcome is unknown: the queue, and the page that settles one."""
