"""Accounts, their roles, their groups and their absences."""
