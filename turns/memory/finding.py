"""Matching words against memories. A scope is small, so it needs no index."""

import math
import re
import unicodedata
from collections.abc import Sequence

from turns.models.memory import Memory

MOST_WORDS = 32
_ACCENTS = re.compile("[\u0300-\u036f]")  # Other scripts' marks are letters in their own right.
_BREAKS = re.compile(r"[\s,;!?()\[\]\"“”、。]+")


def folded(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def words_in(query: str) -> list[str]:
    words = (each.strip(".:'") for each in _BREAKS.split(folded(query)))
    return list(dict.fromkeys(filter(None, words)))[:MOST_WORDS]


def best_first(memories: Sequence[Memory], query: str) -> list[Memory]:
    """Those that hold any of the words, even within a word. A rare word counts for more.

    Ties keep their order, and a query without words matches all.
    """
    if not (words := words_in(query)):
        return list(memories)
    scores = dict.fromkeys(memories, 0.0)
    for word in words:
        holders = [each for each in memories if word in each.folded_text]
        for memory in holders:
            scores[memory] += math.log(1 + len(memories) / len(holders))
    return sorted((each for each in memories if scores[each]), key=lambda each: -scores[each])
