"""What a server says its tools are, and our last note of that, which every process shares."""

import hashlib
import json
import logging
import os
import tempfile
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

logger = logging.getLogger(__name__)


class Definition(BaseModel):
    """Its hints, such as `readOnlyHint`, are not even kept."""

    description: str = ""
    input_schema: dict[str, Any] = {}
    fault: str = ""

    @cached_property
    def fingerprint(self) -> str:
        covered = json.dumps([self.description, self.input_schema], sort_keys=True)
        return hashlib.sha256(covered.encode()).hexdigest()[:16]


Definitions = dict[str, Definition]
"""By the server's own name for each tool."""


def are_same(one: Definitions, other: Definitions) -> bool:
    def marks(definitions: Definitions) -> dict[str, tuple[str, str]]:
        return {name: (each.fingerprint, each.fault) for name, each in definitions.items()}

    return marks(one) == marks(other)


class Listing(BaseModel):
    definitions: Definitions = {}
    first_seen: dict[str, str] = {}
    """The fingerprint that each tool had when we first met it."""
    added: list[str] = []
    """Those that were not in its first list."""
    problem: str = "It has not been asked yet."
    checked_at: datetime | None = None


class ListingFile:
    """Without a folder that can be written, each process just keeps its own."""

    def __init__(self, home: Path, name: str, destination: str) -> None:
        digest = hashlib.sha256(destination.encode()).hexdigest()[:12]
        self._path = home / "var" / "mcp" / f"{name}-{digest}.json"
        self._listing, self._stamp = Listing(), (0, 0)

    def read(self) -> Listing:
        """The very same object, until there is news."""
        try:
            status = self._path.stat()
            if (stamp := (status.st_ino, status.st_mtime_ns)) != self._stamp:
                self._listing = Listing.model_validate(json.loads(self._path.read_bytes()))
                self._stamp = stamp
        except (OSError, ValueError, ValidationError):
            pass  # The next listing replaces it.
        return self._listing

    def write(self, listing: Listing) -> None:
        self._listing = listing
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._path.parent, delete=False) as file:
                json.dump(listing.model_dump(), file, default=str)
                file.flush()
                status = os.fstat(file.fileno())
            Path(file.name).replace(self._path)
            self._stamp = (status.st_ino, status.st_mtime_ns)
        except OSError as error:
            logger.warning("%s cannot be written: %s", self._path, error.strerror)
