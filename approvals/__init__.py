"""Who may let an action happen. Knows nothing of turns."""
