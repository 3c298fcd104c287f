"""Exactly what a model was sent."""
