"""From what a preview hook returned to plain data that can be stored and shown inertly.

A part is a dict with a `kind` and a `title`. Whatever is left out for its size is counted.
"""

import base64
import difflib
import itertools
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.limits import limits
from tools.base.secrets import holds_a_secret, scrub, scrub_json
from tools.declaration.files import File
from tools.previews.kinds import (
    DiffPreview,
    MailPreview,
    PatchPreview,
    PdfPreview,
    RecordPreview,
    TablePreview,
)
from tools.previews.patches import drawn_patch

Part = dict[str, Any]

MOST_PARTS, MOST_ROWS, MOST_LINES, MOST_PAGES = 20, 200, 2000, 10
PDF_SECONDS = 20


@dataclass(frozen=True)
class Drawn:
    text: str
    """JSON: a list of parts. A PDF's pages name their pictures by their place in `pictures`."""
    pictures: list[bytes] = field(default_factory=list)

    @classmethod
    def failure(cls, why: str) -> "Drawn":
        return cls(canonical.spell([{"kind": "problem", "title": "", "text": why}]))


def draw(returned: object) -> Drawn:
    """Raises Invalid for what cannot be shown."""
    given: list[Any] = (
        [] if returned is None else returned if isinstance(returned, list) else [returned]
    )
    if len(given) > MOST_PARTS:
        raise Invalid(f"It has more than {MOST_PARTS} parts.")
    pictures: list[bytes] = []
    room = limits().arguments_bytes * 3 // 4 // max(1, len(given))
    parts = [_part(each, pictures, room) | {"title": str(each.title)} for each in given]
    text = scrub_json(canonical.dumps(parts))
    if len(text.encode()) > (most := limits().arguments_bytes):
        raise Invalid(f"It is larger than {most:,} bytes (limits.arguments_bytes).")
    return Drawn(text, pictures)


def _part(preview: object, pictures: list[bytes], room: int) -> Part:
    match preview:
        case RecordPreview():
            return _record(preview)
        case DiffPreview():
            return _diff(preview)
        case PatchPreview():
            return drawn_patch(preview, room)
        case MailPreview():
            return _mail(preview)
        case TablePreview():
            return _table(preview)
        case PdfPreview():
            try:
                return _pdf(preview, pictures)
            except Invalid as error:  # The other parts are still worth seeing.
                return {"kind": "problem", "text": str(error)}
    raise Invalid(f"A preview hook must return previews, not {type(preview).__name__}.")


def _record(preview: RecordPreview) -> Part:
    """A list of fields, as canonical JSON would sort a mapping. A side that lacks one omits it."""
    sides = {"before": preview.before or {}, "after": preview.after or {}}
    fields = [
        {"name": str(name), **{side: each[name] for side, each in sides.items() if name in each}}
        for name in {**sides["before"], **sides["after"]}
    ]
    change = "create" if preview.before is None else "delete" if preview.after is None else "update"
    return {"kind": "record", "change": change, "fields": fields}


def _diff(preview: DiffPreview) -> Part:
    """Each line is its sign, its numbers before and after, and its text with its line ending."""
    old, new = (_lines(scrub(each)) for each in (preview.before, preview.after))
    lines: list[tuple[str, int | None, int | None, str]] = []
    for hunk in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes():
        if hunk[0][1] or lines:
            lines.append(("…", None, None, ""))
        for tag, start, end, new_start, new_end in hunk:
            if tag == "equal":
                shift = new_start - start
                lines += [(" ", at + 1, at + 1 + shift, old[at]) for at in range(start, end)]
            else:
                lines += [("-", at + 1, None, old[at]) for at in range(start, end)]
                lines += [("+", None, at + 1, new[at]) for at in range(new_start, new_end)]
    signs = [line[0] for line in lines]
    return {
        "kind": "diff",
        "lines": lines[:MOST_LINES],
        "added": signs.count("+"),
        "removed": signs.count("-"),
        "left_out": max(0, len(lines) - MOST_LINES),
    }


def _lines(text: str) -> list[str]:
    """Not `splitlines`, which also breaks at characters that a reviewer should see."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _mail(preview: MailPreview) -> Part:
    lists = {name: getattr(preview, name) for name in ("to", "cc", "bcc", "attachments")}
    texts = {name: str(getattr(preview, name)) for name in ("sender", "subject", "text", "html")}
    return {"kind": "mail", **texts, **{name: _texts(each) for name, each in lists.items()}}


def _texts(given: str | File | Sequence[object] | None) -> list[str]:
    return [str(each) for each in ([given] if isinstance(given, str | File) else given or ())]


def _table(preview: TablePreview) -> Part:
    rows = iter(preview.rows)
    shown = list(itertools.islice(rows, MOST_ROWS))
    # Every key gets a column, so that a row cannot carry more than is shown.
    named = (name for row in shown if isinstance(row, Mapping) for name in row)
    columns = list(dict.fromkeys([*preview.columns, *named]))
    cells = [[*map(row.get, columns)] if isinstance(row, Mapping) else [*row] for row in shown]
    if any(len(row) != len(columns) for row in cells):
        raise Invalid(f"Each row of its table needs {len(columns)} cells, one for each column.")
    left_out = sum(1 for _ in rows)
    return {"kind": "table", "columns": _texts(columns), "rows": cells, "left_out": left_out}


def _pdf(preview: PdfPreview, pictures: list[bytes]) -> Part:
    """Pictures of its pages, so that no browser opens the PDF. Another process parses it."""
    content = preview.pdf.read() if isinstance(preview.pdf, File) else preview.pdf
    program = [sys.executable, "-P", str(Path(__file__).with_name("pdf_pages.py")), str(MOST_PAGES)]
    try:
        done = subprocess.run(program, input=content, capture_output=True, timeout=PDF_SECONDS)
    except subprocess.TimeoutExpired:
        raise Invalid(f"Its PDF took more than {PDF_SECONDS} seconds to draw.") from None
    if done.returncode:
        raise Invalid("Its PDF cannot be read. It may be damaged, or have a password.")
    drawn = json.loads(done.stdout)
    if any(holds_a_secret(page["text"]) for page in drawn["pages"]):
        raise Invalid("Its PDF shows a secret.")
    for page in drawn["pages"]:
        pictures.append(base64.b64decode(page["picture"]))
        page["picture"] = len(pictures) - 1
    return {"kind": "pdf", **drawn}
