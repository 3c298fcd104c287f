"""The schedules' screens."""
