"""A planner that asks a model what to do next."""
