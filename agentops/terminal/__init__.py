"""`agentops run`: asking for a turn from a terminal, working on it, and saying how it went."""
