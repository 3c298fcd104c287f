"""Facts that outlast a session. They inform a model, and never decide what may run."""
