"""What agents remember: one's own memories, and the shared ones."""
