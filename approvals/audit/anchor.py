"""This machine's own note of the last checkpoint that it signed.

Nothing in a database can show that its newest checkpoints were deleted. A file outside it can.
"""

import logging
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import connection

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Anchor:
    number: int
    hash: str


def read() -> Anchor | None:
    """Call it before a snapshot begins, or it may name a checkpoint that the snapshot lacks."""
    try:
        found = re.fullmatch(r"(\d{1,18}) ([0-9a-f]{64})\s*", _path().read_text(errors="replace"))
    except FileNotFoundError:
        return None
    return Anchor(int(found[1]), found[2]) if found else None


def write(anchor: Anchor) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=settings.VAR) as folder:
            draft = Path(folder, "draft")
            draft.write_text(f"{anchor.number} {anchor.hash}\n")
            draft.replace(_path())
    except OSError as error:
        logger.warning("Cannot note checkpoint %s in %s: %s", anchor.number, _path(), error)


def forget() -> None:
    _path().unlink(missing_ok=True)


def _path() -> Path:
    # A home that moves from SQLite to PostgreSQL begins a new record.
    return Path(settings.VAR, f"last_checkpoint.{connection.vendor}")
