"""API tokens: one's own, and for an admin anyone's."""
