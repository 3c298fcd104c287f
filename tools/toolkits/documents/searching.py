"""Finding a phrase, whatever its case, accents, quotation marks and line breaks."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from tools.declaration.errors import ToolError
from tools.toolkits.documents.formats.text import Span
from tools.toolkits.documents.library import Document

AROUND = 100
MOST_HITS, MOST_HITS_IN_ONE = 50, 10
_PLAIN = str.maketrans(
    "\u2018\u2019\u201c\u201d\u201e\u2010\u2011\u2013\u2212ς", '\'\'"""----\u03c3'
) | str.maketrans("łøđħ\u0131", "lodhi")  # Unicode does not take their strokes for accents.


def search(query: str, documents: Iterable[Document]) -> dict[str, object]:
    """`matches` counts every match, so a document is named even when its hits are left out."""
    phrase, searched = _compile(query), 0
    hits: list[dict[str, object]] = []
    matches: dict[str, int] = {}
    notes: list[dict[str, str]] = []
    for document in documents:
        searched, count, folded = searched + 1, 0, _folded(document.text.whole)
        for span in document.text.spans:
            for found in phrase.finditer(folded, span.start, span.end):
                if (count := count + 1) <= MOST_HITS_IN_ONE and len(hits) < MOST_HITS:
                    hits.append(_hit(document, span, found))
        matches |= {document.path: count} if count else {}
        notes += [{"path": document.path, "note": note} for note in document.text.notes]
    left_out = sum(matches.values()) - len(hits)
    return {
        "hits": hits,
        "hits_left_out": left_out,
        "matches": matches,
        "searched": searched,
        "notes": notes,
    }


def _compile(query: str) -> re.Pattern[str]:
    """Every character is escaped, so a query is never a pattern."""
    if not (words := _folded(unicodedata.normalize("NFC", query)).split()):
        raise ToolError("Give a word or a phrase to search for.")
    broken_or_not = ("".join(map(_breakable, word[:-1])) + re.escape(word[-1]) for word in words)
    return re.compile(r"\s++".join(broken_or_not))


def _breakable(character: str) -> str:
    """A line can end after it with a hyphen. In Chinese or Japanese, or after / or -, with none."""
    needs_no_hyphen = character in "-/" or unicodedata.east_asian_width(character) in ("W", "F")
    return re.escape(character) + (r"(?:-?\n)?" if needs_no_hyphen else r"(?:-\n)?")


def _hit(document: Document, span: Span, found: re.Match[str]) -> dict[str, object]:
    start = max(span.start, found.start() - AROUND)
    end = min(span.end, found.end() + AROUND, found.start() + 4 * AROUND)
    text = document.text.whole
    before, after = text[start : found.start()], text[found.end() : end]
    if start > span.start and not text[start - 1].isspace():  # Half a word would only puzzle.
        before = re.sub(r"^\S*\s", "", before)
    if end < span.end and not text[end].isspace():
        after = re.sub(r"\s\S*\Z", "", after)
    snippet = " ".join((before + text[found.start() : min(found.end(), end)] + after).split())
    return {
        "path": document.path,
        "page": span.page,
        "sheet": span.sheet,
        "offset": found.start(),
        "snippet": "…" * (start > span.start) + snippet + "…" * (end < span.end),
    }


def _folded(text: str) -> str:
    """Character for character, so that offsets hold."""
    return text.translate({ord(each): _base(each) for each in set(text)})


@lru_cache(4096)
def _base(character: str) -> str:
    parts = unicodedata.normalize("NFD", character.lower())
    is_accented = all("\u0300" <= each <= "\u036f" for each in parts[1:])
    return (parts[0] if is_accented else character).translate(_PLAIN)
