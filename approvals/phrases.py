"""The phrases from which sentences about approvers are made, in the reader's language."""

from collections.abc import Iterable

from django.utils.translation import gettext as _
from django.utils.translation import ngettext


def reviewers_in_words(count: int, group: object) -> str:
    if not group:
        return ngettext("%(count)s reviewer", "%(count)s reviewers", count) % {"count": count}
    words = ngettext(
        "%(count)s reviewer from %(group)s", "%(count)s reviewers from %(group)s", count
    )
    return words % {"count": count, "group": group}


def all_of(phrases: Iterable[str]) -> str:
    return _joined(_("%(one)s and %(other)s"), phrases)


def one_of(phrases: Iterable[str]) -> str:
    return _joined(_("%(one)s or %(other)s"), phrases)


def in_order(phrases: Iterable[str]) -> str:
    return _joined(_("%(one)s, then %(other)s"), phrases)


def _joined(pair: str, phrases: Iterable[str]) -> str:
    text = ""
    for phrase in phrases:
        text = pair % {"one": text, "other": phrase} if text else phrase
    return text
