"""What Word draws before a paragraph and does not store in it: a clause's number, or a bullet."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def value_of(element: Any, path: str, if_bare: str = "") -> str:
    found = None if element is None else element.find(W + path.replace("/", f"/{W}"))
    return "" if found is None else str(found.get(f"{W}val", if_bare))


class Labels:
    def __init__(self, styles: Sequence[Any], numbering: Sequence[Any]) -> None:
        self._styles = _by_id(styles, "style", "styleId")
        self._lists = _by_id(numbering, "num", "numId")
        self._schemes = _by_id(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        """By scheme and level. Lists of one scheme count on from each other."""
        self._begun: set[tuple[str, int]] = set()

    def next_for(self, paragraph: Any) -> str:
        """Such as `## 2.1 `. Call it once for each paragraph, in order."""
        sources = [paragraph, *self._styles_of(paragraph)]

        def inherited(path: str) -> str:
            return next(filter(None, (value_of(each, f"pPr/{path}") for each in sources)), "")

        outline = int(inherited("outlineLvl") or 9)
        heading = "#" * (outline + 1) if 0 <= outline < 9 else ""
        number = self._number(inherited("numPr/numId"), int(inherited("numPr/ilvl") or 0))
        return "".join(f"{each} " for each in (heading, number) if each)

    def _styles_of(self, paragraph: Any) -> Iterator[Any]:
        name, seen = value_of(paragraph, "pPr/pStyle"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value_of(self._styles[name], "basedOn")

    def _number(self, key: str, depth: int) -> str:
        if (level := self._level(key, depth)) is None:
            return ""
        counts = self._counts[value_of(self._lists[key], "abstractNumId")]
        counts[depth] = counts.get(depth, self._start(key, depth) - 1) + 1
        restart = value_of(self._override(key, depth), "startOverride")
        if restart and (key, depth) not in self._begun:
            counts[depth] = int(restart)
        self._begun.add((key, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if value_of(level, "numFmt") == "bullet":
            return "  " * depth + "-"

        def counted(found: re.Match[str]) -> str:
            at, is_legal = int(found[1]) - 1, level.find(f"{W}isLgl") is not None
            style = "" if is_legal else value_of(self._level(key, at), "numFmt")
            return _spelt(counts.setdefault(at, self._start(key, at)), style)

        return re.sub(r"%([1-9])", counted, value_of(level, "lvlText")[:100])

    def _start(self, key: str, depth: int) -> int:
        return int(value_of(self._level(key, depth), "start") or 0)

    def _level(self, key: str, depth: int) -> Any:
        if key not in self._lists or not 0 <= depth < 9:
            return None
        scheme = self._schemes.get(value_of(self._lists[key], "abstractNumId"))
        if linked := value_of(scheme, "numStyleLink"):
            owners = (
                each for each in self._schemes.values() if value_of(each, "styleLink") == linked
            )
            scheme = next(owners, None)
        own = _at_depth(self._override(key, depth), "lvl", depth)
        return _at_depth(scheme, "lvl", depth) if own is None else own

    def _override(self, key: str, depth: int) -> Any:
        return _at_depth(self._lists[key], "lvlOverride", depth)


def _by_id(roots: Sequence[Any], name: str, key: str) -> dict[str, Any]:
    return {each.get(W + key): each for root in roots for each in root.iterchildren(W + name)}


def _at_depth(parent: Any, name: str, depth: int) -> Any:
    return None if parent is None else parent.find(f"{W}{name}[@{W}ilvl='{depth}']")


def _spelt(count: int, style: str) -> str:
    spelt = f"{count:02}" if style == "decimalZero" else "" if style == "none" else str(count)
    if style.endswith("Letter") and 0 < count < 800:
        spelt = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif style.endswith("Roman") and 0 < count < 4000:
        spelt = ""
        for letters, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            spelt += letters * times
    return spelt.upper() if style.startswith("upper") else spelt
