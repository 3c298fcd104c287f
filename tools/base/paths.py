"""Paths as people write them, in a command or in the settings."""

import os
from pathlib import Path


def expanded(name: str) -> Path:
    """With `~` as a shell reads it: one that names no user stays, where pathlib would raise."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
