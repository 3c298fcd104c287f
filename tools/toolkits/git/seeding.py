from pathlib import Path

from tools.workspaces.interface import Workspace


def seed(workspace: Workspace, store: Path) -> str:
    """Give a new workspace the files of `settings.git.repository`. Return their commit."""
    raise NotImplementedError
