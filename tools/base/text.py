"""Text from users, models and tools, made safe to store and honest to show."""

import re
import unicodedata

from tools.base.secrets import scrub

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NOT_PLAIN = re.compile(r"[^\x20-\x7e\n]")
_NUMBER = re.compile(r"\d+(?:[.,'\u2019]\d+|\s\d{3})*")
_LONGEST_AMOUNT = 40
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp", "Zs"}
# Letters and marks that draw nothing: joiners, fillers, blank Braille and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot carry."""
    return _SURROGATE.sub("\ufffd", text)


def storable(text: str) -> str:
    """Replace what a text column refuses: lone surrogates and NUL."""
    return _UNSTORABLE.sub("\ufffd", text)


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def is_hidden(character: str) -> bool:
    """Whether a reader could miss this character, or be misled by it."""
    if character in " \n":
        return False
    return unicodedata.category(character) in _HIDDEN_CATEGORIES or bool(_BLANK.match(character))


def visible(text: str) -> str:
    """Spell out hidden characters, as in `a⟨U+200B⟩b`."""

    def spell(match: re.Match[str]) -> str:
        return f"⟨U+{ord(match[0]):04X}⟩" if is_hidden(match[0]) else match[0]

    return _NOT_PLAIN.sub(spell, text)


def shorten(text: str, length: int) -> str:
    """Never within a number, whose start would read as a smaller one."""
    if len(text) <= length:
        return text
    cut = length - 1
    for number in _NUMBER.finditer(text, 0, length + 4):
        if number.start() < cut < number.end() and cut - number.start() < _LONGEST_AMOUNT:
            return text[: number.start()] + "…"
    return text[:cut] + "…"


def describe(error: BaseException) -> str:
    """An unexpected exception in one storable line, even if its `__str__` is broken."""
    name = type(error).__name__
    message = message_of(error)
    return f"{name}: {message}" if message else name


def message_of(error: BaseException) -> str:
    try:
        return shorten(storable(scrub(str(error))), 4000)
    except Exception:
        return ""


def markdown_text(text: str) -> str:
    """Markdown that reads as this very text, on one line, wherever it stands."""
    line = re.sub(r"[\\`*_\[\]<>|~&#]|^[-+=]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", line)
