"""Workspaces in this machine's folders."""
