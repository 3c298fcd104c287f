"""Evaluations: turns that were kept as cases, replayed against an agent and judged."""
