"""Roles and skills: instructions that are kept in files, and read afresh for each turn."""
