"""The agents, and what each may do."""
