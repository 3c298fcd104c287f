"""Calling named HTTP services."""
