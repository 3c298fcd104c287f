"""Signing in, and changing one's password."""
