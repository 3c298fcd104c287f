"""Uploading a file of tasks, checking it, and following its turns."""
