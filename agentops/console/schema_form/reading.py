"""From controls to JSON values. Only spelling is checked here: the action validates the rest."""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from agentops.console.schema_form.controls import Control
from agentops.console.schema_form.entries import A_NUMBER, text_for, unescaped
from agentops.console.schema_form.shapes import OTHERS, Kind
from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.spellings.dates import read_date, read_moment
from tools.base.spellings.numbers import read_number

ABSENT: Any = object()


def read(control: Control) -> Any:
    """The control's value, or ABSENT. A fault is left on the control that has it."""
    values = {key: read(part) for key, part in control.parts.items()}
    present = {key: value for key, value in values.items() if value is not ABSENT}
    match control.shape.kind:
        case Kind.NOTHING:
            return ABSENT if control.shape.is_left_out else None
        case Kind.OBJECT:
            others = present.pop(OTHERS, {})
            return others | present
        case Kind.TUPLE:
            return list(present.values())
        case Kind.UNION:
            return next(iter(values.values())) if values else _left_blank(control)
        case Kind.LIST:
            return list(present.values()) if values else _no_rows(control, [])
        case Kind.MAP:
            return _named(control, present) if values else _no_rows(control, {})
    if control.shape.is_secret:
        return control.text or control.kept or _left_blank(control)
    text = control.text if control.shape.kind == Kind.TEXT else control.text.strip()
    return _typed(control, text) if text else _left_blank(control)


def _typed(control: Control, text: str) -> Any:
    try:
        match control.shape.kind:
            case Kind.TEXT:
                return _text(control, text)
            case Kind.CHOICE:
                return _choice(control)
            case Kind.FILE:
                return control.file.model_dump() if control.file else _left_blank(control)
        return _number(control, text)
    except Invalid as error:
        return _fault(control, str(error))


def _text(control: Control, text: str) -> str:
    match control.shape.schema.get("format"):
        case "date":
            return read_date(text).isoformat()
        case "date-time":
            with suppress(ValueError):  # ISO stays as it is, or an edit would change it unasked.
                if "T" in text and datetime.fromisoformat(text):
                    return text
            return read_moment(text, timezone.get_current_timezone()).isoformat()
    return unescaped(text)


def _choice(control: Control) -> Any:
    if control.text not in control.shape.choices:
        raise Invalid(_("Choose one of the options."))
    return control.shape.choices[control.text]


def _number(control: Control, text: str) -> Any:
    with suppress(Invalid, ValueError, TypeError):
        if text_for(shown := canonical.loads(control.shown)) == control.text:
            return shown
    kind = control.shape.kind
    if kind == Kind.INTEGER:
        return int(read_number(text, is_whole=True))
    if kind == Kind.DECIMAL and control.was != A_NUMBER:
        return _decimal(text)
    return canonical.loads(str(read_number(text)))


def _decimal(text: str) -> str:
    """As text, so that no float rounds it. `float | str` has this schema too, so words pass."""
    try:
        number = read_number(text)
    except Invalid as error:
        if error.code == "ambiguous":
            raise
        return unescaped(text)
    is_plain = re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", text) and Decimal(text) == number
    return text if is_plain else f"{number:f}"


def _left_blank(control: Control) -> Any:
    shape = control.shape
    may_be_empty = shape.kind == Kind.TEXT
    if may_be_empty and control.was == '""':
        return ""
    if shape.is_nullable and (control.is_required or control.was or "default" in shape.schema):
        return None
    if control.is_required:
        is_choice = shape.kind in (Kind.CHOICE, Kind.UNION)
        wanted = _("Choose a file.") if shape.kind == Kind.FILE else _("Fill this in.")
        return _fault(control, _("Choose one of the options.") if is_choice else wanted)
    shows_default = "default" in shape.schema and not shape.is_secret
    return "" if may_be_empty and shows_default else ABSENT


def _no_rows(control: Control, empty: object) -> object:
    if control.shape.may_be_left_out and not control.was:
        return ABSENT
    was_empty = control.was == canonical.spell(empty)
    return None if control.shape.is_nullable and not was_empty else empty


def _named(control: Control, rows: dict[str, dict[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, row in rows.items():
        if row.get("name") in found:
            _fault(control.parts[key].parts["name"], _("An earlier row has this name."))
        elif row.keys() == {"name", "value"}:
            found[row["name"]] = row["value"]
    return found


def _fault(control: Control, message: str) -> Any:
    control.error = control.error or message
    return ABSENT
