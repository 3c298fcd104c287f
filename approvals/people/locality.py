"""The language, time zone and number format in which a person reads.

They change only what is shown. What is stored, hashed or sent to a program stays in `NEUTRAL`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
from django.db import transaction
from django.utils import dateformat, timezone, translation
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, User
from tools.base.errors import FieldError, Invalid, suggestion
from tools.base.spellings import numbers
from tools.base.spellings.numbers import NumberFormat


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", _("Factory")})


def _offered() -> dict[str, frozenset[str]]:
    return {
        "language": frozenset(dict(settings.LANGUAGES)),
        "time_zone": time_zones(),
        "number_format": frozenset(NumberFormat.values),
    }


@dataclass(frozen=True)
class Locality:
    language: str = "en"
    time_zone: str = "UTC"
    number_format: str = NumberFormat.COMMA_POINT.value

    def overridden_by(self, user: User) -> "Locality":
        """A choice that is blank, or whose catalogue has since gone, overrides nothing."""
        chosen = {name: getattr(user, name) for name in vars(self)}
        offered = _offered()
        return replace(self, **{name: one for name, one in chosen.items() if one in offered[name]})

    @contextmanager
    def applied(self) -> Iterator[None]:
        with (
            translation.override(self.language),
            timezone.override(self.time_zone),
            numbers.using(NumberFormat(self.number_format)),
        ):
            yield


NEUTRAL = Locality()


@transaction.atomic
def choose_locality(user: User, **chosen: str) -> User:
    """Set one's own language, time_zone or number_format. Blank follows the browser."""
    offered = _offered()
    faults = [
        FieldError((name,), _why_not(name, value))
        for name, value in chosen.items()
        if value and value not in offered[name]
    ]
    if faults:
        raise Invalid(fields=faults)
    stored = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if changed := {name: one for name, one in chosen.items() if getattr(stored, name) != one}:
        User.objects.filter(pk=user.pk).update(**changed)
        record_change(Change.USER_CHANGED, user.username, actor=user, **changed)
    vars(user).update(chosen)
    return user


def _why_not(name: str, value: str) -> str:
    if name == "time_zone":
        return _("Name a time zone, like Europe/Oslo.") + suggestion(value, time_zones())
    names = ", ".join(f'"{each}"' for each in sorted(_offered()[name]))
    return _("Use one of: %(names)s.") % {"names": names}


def local(moment: datetime) -> datetime:
    try:
        return timezone.localtime(moment)
    except OverflowError:  # The last hours of the year 9999, which some use for "never".
        return moment.astimezone(UTC)


def with_zone(moment: datetime, pattern: str) -> str:
    """In the reader's zone, and naming it, so that the hour which autumn repeats is told apart."""
    moment = local(moment)
    name = moment.tzname() or ""
    return f"{dateformat.format(moment, pattern)} {name if name.isalpha() else f'UTC{name}'}"
