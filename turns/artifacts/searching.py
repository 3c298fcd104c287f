"""Finding plain text. No pattern is compiled, so no query can make a search slow."""

from dataclasses import asdict, dataclass

from turns.engine.results import as_json, size_of

AROUND = 120
"""Characters of context on each side."""


@dataclass(frozen=True)
class Match:
    offset: int
    context: str


@dataclass(frozen=True)
class Found:
    total_matches: int
    matches: list[Match]
    next_offset: int | None


def search(text: str, wanted: str, offset: int, *, room: int) -> Found:
    """The matches from `offset` on that fit, whatever their case. The total is of the whole."""
    folded, needle = _lowered(text), _lowered(wanted)
    if needle not in folded:  # Inside JSON, its quotes and line breaks stand escaped.
        needle = as_json(needle)[1:-1]
    matches: list[Match] = []
    around, at = min(AROUND, room // 8), folded.find(needle, offset)
    while at >= 0:
        match = Match(at, text[max(at - around, 0) : at + len(needle) + around])
        if (room := room - size_of(asdict(match))) < 0 and matches:
            break
        matches.append(match)
        at = folded.find(needle, at + len(needle))
    return Found(folded.count(needle), matches, at if at >= 0 else None)


def _lowered(text: str) -> str:
    """Character for character, so that offsets hold. `lower` does otherwise for these two."""
    return text.replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001
