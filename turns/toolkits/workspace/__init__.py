"""The tools with which models, and playbooks through `run.workspace`, use a workspace."""
