"""Typed forms made from a JSON schema, for new tasks and for edits."""
