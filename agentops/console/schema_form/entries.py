"""What is in a form's fields, as a tree of text.

A field is named by its path, as in `lines.0.sku`. A part that starts with `~` is the form's own
note. Nothing is kept on the server between one showing of a form and the next.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import quote

from agentops.console.schema_form.secrets import TOKEN
from agentops.console.schema_form.shapes import Kind, Shape
from tools.base import canonical
from tools.base.limits import limits
from tools.base.text import is_hidden, visible

CHOSEN = "~kind"
"""Which variant of a union is in use."""
VARIANT = "~value"
WAS = "~was"
"""What the field was filled from, where its text cannot tell: `""`, `null`, `[]`, `{}`, number."""
A_NUMBER = "number"
SHOWN = "~shown"
"""The JSON that a number's field was filled from. Untouched, the field gives it back."""
UPLOAD = "~upload"
"""A new file for the field. The field itself holds the one that is already stored."""
UPLOADS = "~uploads"
"""Any number of new files, for a list of them."""
KEPT = "~kept"
"""The token of the secret that a blank field keeps."""

_ESCAPE = re.compile("⟨U\\+([0-9A-F]{4,5}|10[0-9A-F]{4})⟩")


@dataclass
class Entry:
    text: str = ""
    parts: dict[str, "Entry"] = field(default_factory=dict)
    refusal: str = ""
    """Why a file that was sent for it was not kept."""

    @classmethod
    def from_fields(cls, fields: Iterable[tuple[str, Any]]) -> Self:
        root = cls()
        for name, text in fields:
            root.at(name).text = str(text).replace("\r\n", "\n")  # Browsers send CRLF.
        return root

    def at(self, name: str) -> "Entry":
        """The entry that a field's name leads to. It is made if it is missing."""
        entry = self
        # Each level of a value takes up to three parts: a map's row, its value and a variant.
        for part in name.split(".", 3 * limits().json_depth):
            entry = entry.parts.setdefault(part, Entry())
        return entry

    def note(self, name: str) -> str:
        return self.parts[name].text if name in self.parts else ""

    @property
    def rows(self) -> list["Entry"]:
        numbers = sorted(filter(str.isdecimal, self.parts), key=lambda part: (len(part), part))
        return [self.parts[number] for number in numbers]

    def set_rows(self, rows: Iterable["Entry"]) -> None:
        notes = {name: each for name, each in self.parts.items() if not name.isdecimal()}
        self.parts = notes | {str(at): row for at, row in enumerate(rows)}

    @property
    def is_blank(self) -> bool:
        is_empty = not (self.text or self.refusal)
        return is_empty and all(part.is_blank for name, part in self.parts.items() if name != SHOWN)

    def respell(self, shape: Shape) -> None:
        """Give its parts the shape's own letter case, which a URL may not have."""
        if shape.kind in (Kind.LIST, Kind.MAP):
            for row in self.rows:
                row.respell(shape.row)
        members = {part_name(name): each for name, each in shape.members.items()}
        unknown = self.parts.keys() - members.keys()
        for name, each in members.items():
            alike = [part for part in unknown if part.casefold() == name.casefold()]
            if name not in self.parts and len(alike) == 1 and alike[0] in self.parts:
                self.parts[name] = self.parts.pop(alike[0])
            if name in self.parts:
                self.parts[name].respell(each)


def part_name(member: str) -> str:
    return re.sub(r"[^\w-]|^$", lambda found: _percent(found[0]), member)


def _percent(character: str) -> str:
    return {".": "%2E", "~": "%7E", "": "%"}.get(character) or quote(character, safe="")


def entry_for(value: Any, shape: Shape) -> Entry:
    """The fields that, sent back untouched, give exactly this value."""
    if not shape.fits(value) and not (shape.kind == Kind.OBJECT and isinstance(value, dict)):
        return Entry()
    if shape.kind == Kind.UNION:
        at, variant = next(pair for pair in enumerate(shape.variants) if pair[1].fits(value))
        return Entry(parts={CHOSEN: Entry(str(at)), VARIANT: entry_for(value, variant)})
    if shape.kind == Kind.CHOICE and value is not None:
        tokens = {canonical.spell(each): token for token, each in shape.choices.items()}
        return Entry(tokens[canonical.spell(value)])
    if shape.is_secret and value:
        return Entry(parts={KEPT: Entry(value)} if TOKEN.fullmatch(value) else {})
    if value in (None, "", [], {}):
        return Entry(parts={WAS: Entry(canonical.spell(value))})
    if shape.kind == Kind.FILE:
        return Entry(canonical.spell(value))
    if isinstance(value, list | dict):
        return Entry(parts=_parts_for(value, shape))
    notes = {} if shape.kind == Kind.TEXT else {SHOWN: Entry(json.dumps(value))}
    if shape.kind == Kind.DECIMAL and not isinstance(value, str):
        notes[WAS] = Entry(A_NUMBER)
    return Entry(text_for(value), notes)


def text_for(scalar: Any) -> str:
    return escaped(scalar) if isinstance(scalar, str) else canonical.spell(scalar)


def _parts_for(value: Any, shape: Shape) -> dict[str, Entry]:
    if shape.kind == Kind.OBJECT:
        value = shape.gathered(value)
    if shape.kind == Kind.MAP:
        value = [{"name": name, "value": each} for name, each in value.items()]
    if isinstance(value, list):
        value = {str(at): each for at, each in enumerate(value)}
    shapes = shape.members or dict.fromkeys(value, shape.row)
    return {
        part_name(name): entry_for(value[name], each)
        for name, each in shapes.items()
        if name in value
    }


def escaped(text: str) -> str:
    """A field would hide these characters, and a browser would drop or change some of them."""
    return visible(text.replace("⟨U+", "⟨U+27E8⟩U+"))


def unescaped(text: str) -> str:
    def restore(found: re.Match[str]) -> str:
        character = chr(int(found[1], 16))
        return character if character == "⟨" or is_hidden(character) else found[0]

    return _ESCAPE.sub(restore, text)
