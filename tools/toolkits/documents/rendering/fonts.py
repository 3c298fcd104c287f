"""A font for every character, or a refusal that names those with none."""

import functools
import hashlib
import os
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from tools.base.paths import expanded
from tools.declaration.errors import ToolError
from tools.toolkits.documents.settings import FontSettings

Face = Literal["regular", "bold", "italic", "bold_italic", "mono"]

FOLDERS = ["/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts", "~/.local/share/fonts"]
_USUAL: dict[Face, list[str]] = {
    "regular": ["NotoSans-Regular.ttf", "DejaVuSans.ttf"],
    "bold": ["NotoSans-Bold.ttf", "DejaVuSans-Bold.ttf"],
    "italic": ["NotoSans-Italic.ttf", "DejaVuSans-Oblique.ttf"],
    "bold_italic": ["NotoSans-BoldItalic.ttf", "DejaVuSans-BoldOblique.ttf"],
    "mono": ["DejaVuSansMono.ttf", "NotoSansMono-Regular.ttf"],
}
_SPARE = [
    *_USUAL["regular"],
    "NotoSansSymbols-Regular.ttf",
    "NotoSansSymbols2-Regular.ttf",
    "NotoSansMath-Regular.ttf",
    "NotoEmoji-Regular.ttf",
    "DroidSansFallbackFull.ttf",
    "wqy-microhei.ttc",
    "Arial Unicode.ttf",
]
_BUILT_IN: dict[Face, str] = {
    "regular": "Helvetica",
    "bold": "Helvetica-Bold",
    "italic": "Helvetica-Oblique",
    "bold_italic": "Helvetica-BoldOblique",
    "mono": "Courier",
}
_WESTERN = frozenset(map(ord, bytes(range(32, 256)).decode("cp1252", "ignore"))) - {0x7F}


@dataclass(frozen=True)
class Font:
    name: str
    characters: Container[int]


class Fonts:
    def __init__(self, settings: FontSettings, home: Path) -> None:
        self._settings, self._home = settings, home
        self._installed = _installed()
        self._chosen: dict[tuple[str, Face], str | None] = {}

    def usual(self, face: Face) -> str:
        return next(self._candidates(face)).name

    def having(self, character: str, face: Face) -> str | None:
        """The name of the first font that can draw it."""
        if (key := (character, face)) not in self._chosen:
            fonts = (each for each in self._candidates(face) if ord(character) in each.characters)
            self._chosen[key] = next((each.name for each in fonts), None)
        return self._chosen[key]

    def _candidates(self, face: Face) -> Iterator[Font]:
        """Lazily, since a font takes a while to load."""
        settings = self._settings
        if own := getattr(settings, face) or (face != "mono" and settings.regular):
            yield self._configured(own)
        if usual := [self._installed[each] for each in _USUAL[face] if each in self._installed]:
            yield from map(_load, usual)
        else:
            yield Font(_BUILT_IN[face], _WESTERN)
        yield from map(self._configured, filter(None, [settings.regular, *settings.fallbacks]))
        yield from (_load(self._installed[each]) for each in _SPARE if each in self._installed)
        yield Font(_BUILT_IN[face], _WESTERN)

    def _configured(self, location: str) -> Font:
        return _load(self._home / expanded(location))


def needs_shaping(character: str) -> bool:
    """Set one by one from the left, such letters would look like text, and be wrong."""
    if unicodedata.bidirectional(character) in ("R", "AL"):
        return True
    return unicodedata.category(character) in ("Mn", "Mc") and not "\u0300" <= character <= "\u036f"


def _installed() -> dict[str, Path]:
    wanted = {*_SPARE, *(name for names in _USUAL.values() for name in names)}
    walked = (each for folder in FOLDERS for each in os.walk(expanded(folder)))
    paths = (Path(folder, name) for folder, _, names in walked for name in wanted & set(names))
    return {path.name: path for path in sorted(paths)}


@functools.cache
def _load(path: Path) -> Font:
    try:
        name = f"font-{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
        font = TTFont(name, str(path), shapable=False)
    except Exception:  # reportlab has many ways to fail on a file that is no font.
        raise ToolError(
            f"The font {path.name} cannot be used. It must be a TrueType file that exists and "
            "permits embedding (documents.fonts)."
        ) from None
    pdfmetrics.registerFont(font)
    # reportlab keeps the first font of each PostScript name, so that one is what will be drawn.
    glyphs = cast(TTFont, pdfmetrics.getFont(name)).face.charToGlyph
    return Font(name, frozenset(code for code, glyph in glyphs.items() if glyph))
