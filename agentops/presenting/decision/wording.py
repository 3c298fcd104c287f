"""Lists of people and demands, as they read in a sentence."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

MOST_NAMES = 5


def all_of(parts: Iterable[object]) -> str:
    joined, *rest = [str(each) for each in parts] or [""]
    for each in rest:
        joined = _("%(first)s and %(second)s") % {"first": joined, "second": each}
    return joined


def some_of(people: Sequence[object]) -> str:
    names, more = ", ".join(map(str, people[:MOST_NAMES])), len(people) - MOST_NAMES
    return _("%(names)s and %(more)s more") % {"names": names, "more": more} if more > 0 else names
