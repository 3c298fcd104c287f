"""`agentops connector`: checking a connector, and having one drafted."""
