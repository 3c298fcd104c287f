"""Evaluations: cases, their sets, and runs."""
