"""One request: the exact action, and the reviewer's verdict on it."""
