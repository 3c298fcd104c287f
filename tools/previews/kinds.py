"""What a preview hook may return: one of these, or a list of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tools.declaration.files import File


@dataclass(frozen=True)
class RecordPreview:
    """A record's fields before and after. None stands for one that is created or deleted."""

    before: Mapping[str, Any] | None
    after: Mapping[str, Any] | None
    title: str = ""


@dataclass(frozen=True)
class DiffPreview:
    before: str
    after: str
    title: str = ""


@dataclass(frozen=True, kw_only=True)
class MailPreview:
    to: str | Sequence[str]
    subject: str
    text: str = ""
    html: str = ""
    sender: str = ""
    cc: str | Sequence[str] = ()
    bcc: str | Sequence[str] = ()
    attachments: Sequence[File | str] = ()
    title: str = ""


@dataclass(frozen=True)
class TablePreview:
    """Rows as mappings, or as sequences under `columns`."""

    rows: Iterable[Mapping[str, Any] | Sequence[Any]]
    columns: Sequence[str] = ()
    title: str = ""


@dataclass(frozen=True)
class PdfPreview:
    pdf: bytes | File
    title: str = ""


@dataclass(frozen=True)
class ChangedFile:
    path: str
    status: str
    """`added`, `deleted`, `modified` or `renamed`."""
    old_path: str = ""
    old_mode: str = ""
    mode: str = ""
    """As git writes it, such as 100755."""
    added: int = 0
    removed: int = 0
    is_binary: bool = False
    is_dependency: bool = False
    hunks: str = ""
    """Its unified diff, from the first `@@`."""


@dataclass(frozen=True)
class PatchPreview:
    """A change to any number of files."""

    files: Sequence[ChangedFile]
    title: str = ""
    warning: str = ""
    command: str = ""
    """One that prints the whole patch, for when some of it is left out."""
