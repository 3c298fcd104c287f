"""Turns grouped by what went wrong, and acting on a whole group."""
