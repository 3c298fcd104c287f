"""Reading and writing numbers with either decimal mark."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import ROUND_HALF_UP, Decimal, localcontext

from django.db.models import TextChoices
from django.utils.translation import gettext as _

from tools.base.errors import Invalid
from tools.base.spellings.characters import plain_characters

POINT, COMMA = ".", ","
LONGEST = 2100

_SAME = str.maketrans(
    {
        **dict.fromkeys("\u2212\u2012\u2013", "-"),
        **dict.fromkeys("\u2019\u02bc\u066c", "'"),
        **dict.fromkeys("\u200b\u200e\u200f\ufeff"),
        "\u066b": ".",
    }
)


def _pattern(mark: str) -> re.Pattern[str]:
    gap = "[ '" + (COMMA if mark == POINT else POINT) + "]"
    in_threes = rf"[1-9]\d{{0,2}}(?P<gap>{gap})\d{{3}}(?:(?P=gap)\d{{3}})*"
    in_lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == POINT else ""
    return re.compile(
        rf"(?P<sign>[+-]?)(?P<whole>{in_threes}{in_lakhs}|\d*)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,3}})?"
    )


_PATTERNS = {mark: _pattern(mark) for mark in (POINT, COMMA)}


class NumberFormat(TextChoices):
    """Each value is the separator of thousands, and then the decimal mark."""

    COMMA_POINT = ",.", "1,234.56"
    POINT_COMMA = ".,", "1.234,56"
    SPACE_COMMA = "_,", "1\u00a0234,56"
    SPACE_POINT = "_.", "1\u00a0234.56"
    APOSTROPHE_POINT = "'.", "1\u2019234.56"

    @property
    def mark(self) -> str:
        return self.value[1]

    @property
    def separator(self) -> str:
        return str(self.label)[1]


_format: ContextVar[NumberFormat] = ContextVar("number_format", default=NumberFormat.COMMA_POINT)


@contextmanager
def using(number_format: NumberFormat) -> Iterator[None]:
    token = _format.set(number_format)
    try:
        yield
    finally:
        _format.reset(token)


def current_format() -> NumberFormat:
    return _format.get()


def written(number: Decimal | float, places: int | None = None) -> str:
    """In the reader's format. Without `places`, a Decimal keeps the digits that it has."""
    with localcontext(rounding=ROUND_HALF_UP):
        text = format(Decimal(str(number)), ",f" if places is None else f",.{places}f")
    chosen = current_format()
    return text.translate({ord(COMMA): chosen.separator, ord(POINT): chosen.mark})


def readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark with which the text makes sense. Raises Invalid."""
    plain = plain_characters(text[: LONGEST + 1].translate(_SAME)).strip()
    if bracketed := re.fullmatch(r"\(([^+-]+)\)", plain):  # An accountant's minus.
        plain = f"-{bracketed[1].strip()}"
    elif plain.endswith("-"):  # As ledgers print it.
        plain = f"-{plain[:-1].strip()}"
    found = {}
    for mark, pattern in _PATTERNS.items():
        parts = pattern.fullmatch(plain) if len(text) <= LONGEST else None
        if parts and (parts["whole"] or parts["fraction"]):
            whole, fraction = re.sub(r"\D", "", parts["whole"]) or "0", parts["fraction"] or ""
            found[mark] = Decimal(f"{parts['sign']}{whole}.{fraction}{parts['exponent'] or ''}")
    if not found:
        raise Invalid(why_not_a_number(plain), code="not_a_number")
    return found


def read_number(text: str, *, is_whole: bool = False) -> Decimal:
    """One value that a person typed. If it has two readings, only their own mark settles it."""
    found, mark = readings(text), current_format().mark
    if is_whole:
        found = _whole_readings(found, mark)
    if len(set(found.values())) == 1:
        return found.get(mark, next(iter(found.values())))
    small, large = sorted(found.values(), key=abs)
    if found[mark] == small and not is_whole:
        return small
    fraction = f"{small.normalize():f}".replace(POINT, mark)
    message = _("This could mean %(large)s or %(small)s. Write it as one of those.")
    raise Invalid(message % {"large": f"{large:f}", "small": fraction}, code="ambiguous")


def _whole_readings(found: dict[str, Decimal], mark: str) -> dict[str, Decimal]:
    whole = {each: value for each, value in found.items() if value == int(value)}
    if not whole:
        raise Invalid(_("Enter a whole number, like 12."), code="not_a_number")
    if mark in found and mark not in whole:  # By their own mark, they typed a fraction.
        message = _("Enter a whole number. If you mean %(large)s, write it so.")
        raise Invalid(message % {"large": f"{next(iter(whole.values())):f}"}, code="ambiguous")
    return whole


def why_not_a_number(text: str) -> str:
    has_unit = any(unicodedata.category(each) == "Sc" or each == "%" for each in text)
    if re.search(r"\d", text) and (has_unit or re.search(r"\b[A-Z]{3}\b", text)):
        return _("Enter the number alone, without a currency or a percent sign.")
    return _("Enter a number, like %(example)s.") % {"example": written(Decimal("12.50"))}
