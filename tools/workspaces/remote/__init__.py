"""Workspaces behind the HTTP protocol, as client and as server."""
