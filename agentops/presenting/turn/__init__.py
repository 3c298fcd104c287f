"""What happened in a turn, in words and as files."""
