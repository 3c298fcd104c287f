"""The rows of schedules."""
