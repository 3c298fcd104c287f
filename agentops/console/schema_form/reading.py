"""From controls to JSON values. Only spelling is checked here: the action validates the rest."""

import re
from decimal import Decimal
from typing import Any

from agentops.console.schema_form.controls import Control
from agentops.console.schema_form.entries import A_NUMBER, unescaped
from agentops.console.schema_form.shapes import Kind
from tools.base import canonical
from tools.base.errors import Invalid

ABSENT: Any = object()
NOT_A_NUMBER = "Enter a number, like 12.50."

_INTEGER = re.compile(r"[+-]?[0-9]{1,1000}")
_NUMBER = re.compile(
    r"[+-]?([0-9]{1,1000}(\.[0-9]{0,1000})?|\.[0-9]{1,1000})([eE][+-]?[0-9]{1,3})?"
)


def read(control: Control) -> Any:
    """The control's value, or ABSENT. A fault is left on the control that has it."""
    values = {key: read(part) for key, part in control.parts.items()}
    present = {key: value for key, value in values.items() if value is not ABSENT}
    match control.shape.kind:
        case Kind.NOTHING:
            return None
        case Kind.OBJECT:
            return present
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
    kind = control.shape.kind
    if kind == Kind.TEXT:
        return unescaped(text)
    if kind == Kind.CHOICE:
        choices = control.shape.choices
        known = control.text in choices
        return choices[control.text] if known else _fault(control, "Choose one of the options.")
    if kind == Kind.DECIMAL and control.was != A_NUMBER:
        return unescaped(text)  # As text, so that no float rounds it.
    if _INTEGER.fullmatch(text):
        return int(text)
    if kind == Kind.INTEGER:
        return _fault(control, "Enter a whole number, like 12.")
    if not _NUMBER.fullmatch(text):
        return _fault(control, NOT_A_NUMBER)
    try:
        return canonical.loads(str(Decimal(text)))
    except Invalid as error:
        return _fault(control, str(error))


def _left_blank(control: Control) -> Any:
    shape = control.shape
    may_be_empty = shape.kind == Kind.TEXT
    if may_be_empty and control.was == '""':
        return ""
    if shape.is_nullable and (control.is_required or control.was or "default" in shape.schema):
        return None
    if control.is_required:
        is_choice = shape.kind in (Kind.CHOICE, Kind.UNION)
        return _fault(control, "Choose one of the options." if is_choice else "Fill this in.")
    shows_default = "default" in shape.schema and not shape.is_secret
    return "" if may_be_empty and shows_default else ABSENT


def _no_rows(control: Control, empty: object) -> object:
    was_empty = control.was == canonical.spell(empty)
    return None if control.shape.is_nullable and not was_empty else empty


def _named(control: Control, rows: dict[str, dict[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, row in rows.items():
        if row.get("name") in found:
            _fault(control.parts[key].parts["name"], "An earlier row has this name.")
        elif row.keys() == {"name", "value"}:
            found[row["name"]] = row["value"]
    return found


def _fault(control: Control, message: str) -> Any:
    control.error = message
    return ABSENT
