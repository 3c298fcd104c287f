"""One turn: its work card, what it waits for, and its timeline."""
