"""Values and durations as people type them. What is spelt here reads back as exactly itself."""

import json
import re
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}

_DURATION = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,30})?) *([a-z]+)")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_MEMBER = re.compile(rf"\s*+({_QUOTED}(?=\s*+(?:,|$))|[^,]+)")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,30})?")


def in_largest_unit(seconds: float) -> tuple[Decimal, str]:
    unit = next((name for name, size in UNITS.items() if seconds % size == 0), "second")
    return Decimal(str(seconds / UNITS[unit])).normalize(), unit


def spell_duration(seconds: float | None) -> str:
    """In English whatever the reader's language, since `read_duration` must read it back."""
    if seconds is None:
        return ""
    count, unit = in_largest_unit(seconds)
    return f"{count:f} {unit}{'s' * (count != 1)}"


def read_duration(text: str) -> float:
    if (found := _DURATION.fullmatch(text.lower())) and found[2] != "ms":
        for name, size in UNITS.items():
            if name.startswith(found[2].removesuffix("s") or "s"):
                return float(Decimal(found[1]) * size)
    # Translators: The units are typed in English.
    raise ValueError(_("Give a number and a unit, like 30 minutes, 4 hours or 2 days."))


def spell_value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(spell_value, value))
    if isinstance(value, float) and "e" in repr(value):
        return f"{Decimal(repr(value)):f}"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = value and value == value.strip() and value.isprintable() and "," not in value
    if is_plain and not value.startswith('"') and read_value(value) == value:
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())


def read_value(text: str) -> Any:
    """Quotes make text of what would be a number, true or false."""
    if text in ("true", "false") or re.fullmatch(_QUOTED, text):
        try:
            return json.loads(text)
        except ValueError:
            return text
    if _NUMBER.fullmatch(text) and json.dumps(number := json.loads(text)) == text:
        return number
    return text  # Also a decimal that a float would change. A rule compares it as a number.


def read_values(text: str) -> list[Any]:
    return [read_value(each.strip()) for each in _MEMBER.findall(text) if each.strip()]
