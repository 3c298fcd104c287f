"""Two values with what differs between them marked, in a size that suits a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

from tools.base import canonical
from tools.base.secrets import masked
from tools.base.text import shorten

WORD = re.compile(r"\s*\w+(?:[.,]\d+)*|\s*\S|\s+")
MOST_WORDS_COMPARED = 1500
MOST_FIELDS = 12
GAP = " … "

Pieces = list[tuple[str, bool]]
"""A text, and whether each piece of it differs from the other side."""


@dataclass(frozen=True)
class Field:
    name: str
    pieces: Pieces


@dataclass(frozen=True)
class Fields:
    shown: list[Field]
    more: int


def marked_texts(before: str, after: str, *, room: int) -> tuple[Pieces, Pieces]:
    """A long stretch that both share gives way, so that a difference after it is still seen."""
    old, new = masked(before), masked(after)
    if old == new:  # Or two secrets, which look alike and are not.
        whole = [(shorten(old, room), before != after)] if old else []
        return whole, whole
    runs = [part for run in _runs(WORD.findall(old), WORD.findall(new)) for part in _trimmed(*run)]
    return (
        _fitted([(text, differs) for text, _other, differs in runs if text], room),
        _fitted([(text, differs) for _other, text, differs in runs if text], room),
    )


def marked_fields(before: object, after: object, *, room: int) -> tuple[Fields, Fields]:
    """Each value's leaves by their path. If there are many, those that differ are shown first."""
    old, new = dict(_leaves(before)), dict(_leaves(after))
    paths = list(old | new)
    differing = {path for path in paths if _exact(old, path) != _exact(new, path)}
    chosen = set(sorted(paths, key=lambda path: path not in differing)[:MOST_FIELDS])
    sides: tuple[list[Field], list[Field]] = [], []
    for path in filter(chosen.__contains__, paths):
        values = [side.get(path, "") for side in (old, new)]
        is_text = all(isinstance(each, str) for each in values)
        texts = [
            (side[path] if is_text else canonical.spell(side[path])) if path in side else ""
            for side in (old, new)
        ]
        name = shorten(masked(".".join(map(str, path))), 80)
        marks = marked_texts(str(texts[0]), str(texts[1]), room=room)
        for fields, side, pieces in zip(sides, (old, new), marks, strict=True):
            if path in side:
                fields.append(Field(name, pieces))
    return Fields(sides[0], len(old) - len(sides[0])), Fields(sides[1], len(new) - len(sides[1]))


Path = tuple[str | int, ...]


def _exact(leaves: dict[Path, object], path: Path) -> str | None:
    return canonical.spell(leaves[path]) if path in leaves else None


def _leaves(value: object, path: Path = ()) -> Iterator[tuple[Path, object]]:
    if isinstance(value, dict | list) and value:
        members = value.items() if isinstance(value, dict) else enumerate(value, start=1)
        for name, each in members:
            yield from _leaves(each, (*path, name))
    elif path or value not in (None, "", {}):
        yield path, value


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, str, bool]]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    gone, come = old[start : len(old) - end], new[start : len(new) - end]
    yield "".join(old[:start]), "".join(old[:start]), False
    if max(len(gone), len(come)) > MOST_WORDS_COMPARED:  # Comparing takes quadratic time.
        yield "".join(gone), "".join(come), True
    else:
        for tag, i, j, k, n in SequenceMatcher(None, gone, come).get_opcodes():
            yield "".join(gone[i:j]), "".join(come[k:n]), tag != "equal"
    yield "".join(old[len(old) - end :]), "".join(old[len(old) - end :]), False


def _trimmed(old: str, new: str, differs: bool) -> list[tuple[str, str, bool]]:
    """A space that is struck through before a number would read as a minus sign."""
    if differs and old[:1] == new[:1] == " ":
        return [(" ", " ", False), (old[1:], new[1:], True)]
    if differs and not new and old[:1] == " " and old.strip():
        return [(" ", "", False), (old[1:], "", True)]
    return [(old, new, differs)]


def _shared(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda each: each[0] == each[1], zip(old, new, strict=False)))


def _fitted(pieces: Pieces, room: int) -> Pieces:
    if sum(len(text) for text, _differs in pieces) <= room:
        return pieces
    edge = room // 8
    fitted: Pieces = []
    for text, differs in pieces:
        if room <= 0:
            return [*fitted, (GAP, False)]
        if not differs and len(text) > 3 * edge:
            text = text[:edge] + GAP + text[-edge:]
        fitted.append((shorten(text, room), differs))
        room -= len(text)
    return fitted
