"""Toolkits that a team turns on in agentops.toml. Each has its `settings` and its `toolkit`."""
