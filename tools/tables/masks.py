"""Number formats that make an id of a cell, as "INV-"00000 makes INV-00042 of 42."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from tools.base.spellings.currencies import split_currency

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|E[+-]|.', re.IGNORECASE)
_PLACES = ("0", "#", "?", "@", "general")
_OF_QUANTITIES = (".", ",", "%", "e+", "e-")
_LONGEST_UNIT = 20


class _Part(NamedTuple):
    text: str
    is_literal: bool


def shown_number(digits: str, code: str) -> str | None:
    """Blank if the format adds nothing to the number, and None if we cannot tell what it shows."""
    if re.search(r"\[(?:[<>=]|[hms]+\])", code, re.IGNORECASE):  # A condition, or a duration.
        return None
    if not _is_mask(parts := _sections(code)[0]):
        return ""
    places = [at for at, each in enumerate(parts) if not each.is_literal]
    if not digits.isdigit() or not places or any(parts[at].text not in _PLACES for at in places):
        return None
    shown, left = [each.text for each in parts], digits.lstrip("0")
    for at in reversed(places):  # The first place takes all the digits that are left.
        taken, left = (left, "") if at == places[0] else (left[-1:], left[:-1])
        shown[at] = taken or ("" if shown[at] in "#?" else "0")
    return "".join(shown).strip()


def shown_text(text: str, code: str) -> str:
    parts = _sections(code)[-1]
    if not text or parts.count(_Part("@", False)) != 1:
        return text
    shown = (each.text if each.is_literal else text * (each.text == "@") for each in parts)
    return "".join(shown).strip(" ")


@lru_cache(256)
def shown_currency(code: str) -> str:
    """Any words beside the number count, as no list has every way to write every currency."""
    if named := re.search(r"\[\$([^\]-]+)", code):  # As in [$€-407], where 407 is a locale.
        return named[1].strip()[:_LONGEST_UNIT]
    parts = _sections(code)[0]
    places = "".join(each.text for each in parts if not each.is_literal)
    if re.search(r",(?![#0?])", places):  # It shows thousands, so the K of $5K is no unit.
        return split_currency("".join(x.text if x.is_literal else "0" for x in parts))[0]
    added = "".join(each.text if each.is_literal else " " for each in parts)
    words = " ".join(re.sub(r"[-+()]", " ", added).split())
    is_unit = any(each.isalpha() or unicodedata.category(each) == "Sc" for each in words)
    return words[:_LONGEST_UNIT] if is_unit else ""


@lru_cache(256)
def _is_mask(parts: tuple[_Part, ...]) -> bool:
    """A currency sign or a space beside the number is no part of an id."""
    places = [at for at, each in enumerate(parts) if not each.is_literal]
    if places and any(each.is_literal for each in parts[places[0] : places[-1]]):
        return True
    added = "".join(each.text for each in parts if each.is_literal)
    if any(not each.isspace() and unicodedata.category(each) != "Sc" for each in added):
        return True
    return bool(re.fullmatch(r"#*0[0#]+", "".join(parts[at].text for at in places)))


@lru_cache(256)
def _sections(code: str) -> list[tuple[_Part, ...]]:
    """The first is for positive numbers, and the last may be for text."""
    sections: list[list[_Part]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        elif token.lower() in _PLACES + _OF_QUANTITIES:
            sections[-1].append(_Part(token.lower(), False))
        elif token[0] not in "[_*":  # Colours, currencies and padding.
            sections[-1].append(_Part(token.strip('"').removeprefix("\\"), True))
    return [tuple(each) for each in sections]
