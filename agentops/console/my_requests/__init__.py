"""What a member of staff has asked for."""
