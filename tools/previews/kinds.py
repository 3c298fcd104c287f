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
