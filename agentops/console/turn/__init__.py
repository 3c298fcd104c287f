"""One turn: what it waits for, its plan and its timeline."""
