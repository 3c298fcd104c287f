"""An agent's versions and trials."""
