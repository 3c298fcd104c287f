"""The tree of controls that a shape and its entries make."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from django.utils import timezone
from django.utils.translation import gettext as _

from agentops.console.schema_form.entries import (
    CHOSEN,
    KEPT,
    SHOWN,
    VARIANT,
    WAS,
    Entry,
    entry_for,
    part_name,
)
from agentops.console.schema_form.shapes import OTHERS, SCALARS, Kind, Shape
from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.limits import limits
from tools.base.text import visible
from tools.declaration.files import File, as_file

LONG_TEXTS = {"body", "comment", "content", "description", "message", "notes", "text"}


@dataclass
class Control:
    shape: Shape
    name: str
    label: str
    is_required: bool
    text: str = ""
    was: str = ""
    kept: str = ""
    shown: str = ""
    chosen: int | None = None
    parts: dict[str, "Control"] = field(default_factory=dict)
    error: str = ""
    has_focus: bool = False

    @property
    def id(self) -> str:
        return f"field-{self.name}"

    @property
    def help(self) -> str:
        return str(self.shape.schema.get("description", ""))

    @property
    def zone(self) -> str:
        """In which a time that is typed here is read."""
        is_time = self.shape.schema.get("format") == "date-time"
        return timezone.get_current_timezone_name() if is_time else ""

    @property
    def takes_files(self) -> bool:
        return self.shape.kind == Kind.FILE or self.shape.is_files

    @property
    def most_bytes(self) -> int:
        return limits().upload_bytes

    @property
    def is_optional(self) -> bool:
        """Whether it may be left empty."""
        has_default = self.shape.schema.get("default") not in (None, "", [], {})
        return self.shape.is_nullable or not (self.is_required or has_default)

    @property
    def is_long(self) -> bool:
        schema = self.shape.schema
        is_prose = self.name.rpartition(".")[2] in LONG_TEXTS or schema.get("maxLength", 0) > 255
        return "\n" in self.text or (self.shape.kind == Kind.TEXT and is_prose)

    @property
    def options(self) -> list[tuple[str, str]]:
        """A choice's tokens and their labels."""
        options = [(token, _label_of(value)) for token, value in self.shape.choices.items()]
        return [*options, ("", _("Not set"))] if self.is_optional else options

    @property
    def file(self) -> File | None:
        """The one that was uploaded earlier, so that an error elsewhere does not lose it."""
        with suppress(Invalid):
            return as_file(canonical.loads(self.text))
        return None

    @property
    def holds_iso_date(self) -> bool:
        """A date picker would silently drop any other spelling."""
        with suppress(ValueError):
            return not self.text or date.fromisoformat(self.text).isoformat() == self.text
        return False

    def walk(self) -> Iterator["Control"]:
        yield self
        for part in self.parts.values():
            yield from part.walk()


def build(
    shape: Shape, entry: Entry | None, *, name: str, label: str, required: bool, tidy: bool
) -> Control:
    """With no entry, a control shows its default. `tidy` drops the rows that were left blank."""
    entry = entry or _first_entry(shape, is_top=required and "." not in name)
    control = Control(shape, name, label, required, entry.text, entry.note(WAS), entry.note(KEPT))
    control.error, control.shown = entry.refusal, entry.note(SHOWN)
    if shape.kind == Kind.CHOICE:
        control.text = shape.token_for(entry.text)

    def add(key: str, part: str, shape: Shape, entry: Entry | None, label: str) -> None:
        required = control.shape.kind != Kind.OBJECT or control.shape.requires(key)
        path = f"{name}.{part}" if name else part
        control.parts[key] = build(
            shape, entry, name=path, label=label, required=required, tidy=tidy
        )

    if shape.kind in (Kind.OBJECT, Kind.TUPLE):
        for key, member in shape.members.items():
            if key == OTHERS and not (member.schema["is_offered"] or part_name(key) in entry.parts):
                continue
            words = _place(key) if shape.kind == Kind.TUPLE else _title(key, member)
            add(key, part_name(key), member, entry.parts.get(part_name(key)), words)
    elif shape.kind in (Kind.LIST, Kind.MAP):
        noun = shape.row.schema.get("type_name") or label
        drops_blanks = tidy or shape.is_files  # Files share one control, and need no empty row.
        rows = (row for row in entry.rows if not (drops_blanks and row.is_blank))
        for at, row in enumerate(rows):
            words = _("%(row)s %(number)s") % {"row": noun, "number": at + 1}
            add(str(at), str(at), shape.row, row, words)
    elif shape.kind == Kind.UNION:
        control.chosen = _chosen(shape, entry)
        if control.chosen is not None:
            given = entry.parts.get(VARIANT) or (Entry(entry.text) if entry.text else None)
            add(VARIANT, VARIANT, shape.variants[control.chosen], given, label)
    return control


def _first_entry(shape: Shape, *, is_top: bool) -> Entry:
    if "default" in shape.schema:
        entry = entry_for(shape.schema["default"], shape)
        entry.parts.pop(WAS, None)
        return entry
    if "const" in shape.schema and not shape.may_be_left_out:
        return entry_for(shape.schema["const"], shape)
    # Only at the top, or a type that contains a list of itself would never end.
    has_first_row = is_top and shape.kind in (Kind.LIST, Kind.MAP)
    return Entry(parts={"0": Entry()} if has_first_row else {})


def _chosen(shape: Shape, entry: Entry) -> int | None:
    variants = shape.variants
    numbers = {str(at): at for at in range(len(variants))}
    return numbers.get(entry.note(CHOSEN), 0 if variants[0].kind in SCALARS else None)


def _place(key: str) -> str:
    return _("Part %(number)s") % {"number": int(key) + 1}


def _title(name: str, shape: Shape) -> str:
    words = name.replace("_", " ").strip()
    title = shape.schema.get("title", words.title())
    return visible(words.capitalize() if title == words.title() else title)


def _label_of(value: object) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    return visible(value) if isinstance(value, str) and value else canonical.spell(value)
