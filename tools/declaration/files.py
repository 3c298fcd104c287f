"""`File`: a stored file as a parameter. Arguments hold its name and digest, never its bytes."""

import hashlib
import io
import mimetypes
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePosixPath
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from tools.base.text import is_hidden

Path = tuple[str | int, ...]

_TYPES = mimetypes.MimeTypes()  # Python's own table, so that every machine says the same.
for _suffix, _type in {
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".md": "text/markdown",
    ".webp": "image/webp",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}.items():
    _TYPES.add_type(_type, _suffix)


class FileUnavailable(Exception):
    """Not a ToolError: a tool that meets it may already have acted."""


class File(BaseModel):
    """A file that a person attached or a tool made. Pass on all of its fields, unchanged."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"format": "file"})

    kind: Literal["file"] = "file"
    name: str = Field(max_length=200)
    media_type: str = Field(max_length=100)
    size: int = Field(ge=0, lt=2**63)
    sha256: str = Field(pattern="^[0-9a-f]{64}$")

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        suffix = PurePosixPath(name := clean_name(name)).suffix.lower()
        return cls(
            name=name,
            media_type=_TYPES.types_map[True].get(suffix, "application/octet-stream"),
            size=len(content),
            sha256=hashlib.sha256(content).hexdigest(),
        )

    def __str__(self) -> str:
        return self.name

    def read(self) -> bytes:
        """Exactly the bytes that an approval of this file covers."""
        fetch = _fetch.get()
        content = fetch(self) if fetch else None
        if content is None:
            raise FileUnavailable(f"This session has no file {self.name}.")
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise FileUnavailable(f"The stored file {self.name} does not match its digest.")
        return content

    def open(self) -> io.BytesIO:
        return io.BytesIO(self.read())


Fetch = Callable[[File], bytes | None]
_fetch: ContextVar[Fetch | None] = ContextVar("fetch", default=None)


@contextmanager
def files_from(fetch: Fetch) -> Iterator[None]:
    """Within it, `File.read` gets its bytes from `fetch`."""
    token = _fetch.set(fetch)
    try:
        yield
    finally:
        _fetch.reset(token)


def as_file(value: Any) -> File | None:
    """The file that this JSON value stands for, if it does."""
    if not isinstance(value, dict) or value.get("kind") != "file":
        return None
    try:
        return File.model_validate(value, strict=True)
    except ValueError:
        return None


def files_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, File]]:
    """Whatever type it was declared as. A page shows it as a file, so it must be one."""
    if file := as_file(value):
        yield path, file
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from files_in(each, (*path, key))


def clean_name(given: str) -> str:
    """Without its folders, and without the characters that can disguise its ending."""
    last = re.split(r"[/\\]", given)[-1]
    spaced = (" " if each.isspace() else each for each in last)
    name = "".join(each for each in spaced if not is_hidden(each)).strip(". ") or "file"
    return name if len(name) <= 200 else f"{name[:179]}…{name[-20:]}"
