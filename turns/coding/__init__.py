"""The coding agent: a playbook that changes a repository until its checks pass."""
