"""Model services behind one interface."""
