"""What a browser says about the person who uses it. Whatever makes no sense is ignored."""

import pkgutil
from contextlib import suppress
from functools import cache
from importlib import import_module

from django.conf import locale
from django.http import HttpRequest
from django.utils.translation import get_language_from_request, to_locale
from django.utils.translation.trans_real import parse_accept_lang_header

from approvals.people.locality import NEUTRAL, Locality, time_zones
from tools.base.spellings.numbers import COMMA, NumberFormat

COOKIE = "time_zone"
"""static/console/zone.js sets it."""


def locality_of_browser(request: HttpRequest) -> Locality:
    zone = request.COOKIES.get(COOKIE, "")
    return Locality(
        language=get_language_from_request(request),
        time_zone=zone if zone in time_zones() else NEUTRAL.time_zone,
        number_format=_number_format(request.headers.get("accept-language", "")),
    )


def _number_format(accepted: str) -> str:
    """That of the first language that Django knows, whether or not we have its catalogue."""
    for language, _weight in parse_accept_lang_header(accepted):
        for name in (to_locale(language), language.partition("-")[0]):
            if name in _locales() and (found := _format_in(name)):
                return found.value
    return NEUTRAL.number_format


@cache
def _locales() -> frozenset[str]:
    return frozenset(each.name for each in pkgutil.iter_modules(locale.__path__))


@cache
def _format_in(name: str) -> NumberFormat | None:
    formats = import_module(f"{locale.__name__}.{name}.formats")
    if not (mark := getattr(formats, "DECIMAL_SEPARATOR", "")):
        return None
    with suppress(ValueError):
        return NumberFormat(getattr(formats, "THOUSAND_SEPARATOR", "") + mark)
    return NumberFormat.SPACE_COMMA if mark == COMMA else NumberFormat.SPACE_POINT
