"""Giving an agent a task."""
