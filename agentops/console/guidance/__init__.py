"""Roles and skills: what the home holds, and what one conversation is given."""
