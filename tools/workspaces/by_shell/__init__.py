"""A whole workspace, for a sandbox that can only run a command and take a file."""

from tools.workspaces.by_shell.workspace import ShellWorkspace

__all__ = ["ShellWorkspace"]
