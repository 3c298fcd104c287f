"""The coding agent's git tools. The git itself is in `tools.toolkits.git`."""
