"""Planners propose steps. The engine decides whether and when they run."""
