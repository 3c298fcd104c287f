"""Telling people, by mail and by webhook."""
