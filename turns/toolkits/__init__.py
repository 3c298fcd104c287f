"""Tools that need a turn. An agent gets one by listing its name."""
