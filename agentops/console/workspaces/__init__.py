"""The workspaces' screens."""
