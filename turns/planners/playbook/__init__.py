"""A planner that is a Python function, replayed from the journal on each resume."""
