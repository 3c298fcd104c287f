"""Rules that allow, deny or require approval of a call."""
