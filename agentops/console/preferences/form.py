from collections import defaultdict
from typing import Any, cast

from django import forms
from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm
from approvals.models import User
from approvals.people.locality import Locality, time_zones
from tools.base.spellings.numbers import NumberFormat

REGIONS = {"Africa", "America", "Antarctica", "Arctic", "Asia", "Atlantic"}  # Not translated: IANA.
REGIONS |= {"Australia", "Europe", "Indian", "Pacific"}  # Not translated: IANA.


class PreferencesForm(ActionForm):
    time_zone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        required=False,
        help_text=gettext_lazy(
            "For the times that you read and type. Mail uses UTC until you choose."
        ),
    )
    number_format = forms.ChoiceField(
        label=gettext_lazy("Number format"),
        required=False,
        help_text=gettext_lazy(
            "The arguments of an action are always shown exactly as they will run."
        ),
    )
    language = forms.ChoiceField(label=gettext_lazy("Language"), required=False)

    def __init__(self, *args: Any, user: User, browser: Locality) -> None:
        super().__init__(*args)
        self.initial = {name: getattr(user, name) for name in self.fields}
        languages = dict(settings.LANGUAGES)
        self._offer("time_zone", _place(browser.time_zone), _zones(user.time_zone))
        self._offer(
            "number_format", NumberFormat(browser.number_format).label, NumberFormat.choices
        )
        self._offer("language", languages[browser.language], list(languages.items()))
        if len(languages) == 1:
            self.fields["language"].help_text = _(
                "No translation is installed. An admin can add one."
            )

    def _offer(self, name: str, guess: object, choices: list[Any]) -> None:
        automatic = _("As my browser says: %(guess)s") % {"guess": guess}
        cast(forms.ChoiceField, self.fields[name]).choices = [("", automatic), *choices]


def _zones(chosen: str) -> list[Any]:
    """By region, and led by the city, so that typing its first letters finds it."""
    regions, others = defaultdict(list), []
    for zone in sorted(time_zones()):
        region, _slash, city = zone.partition("/")
        if region in REGIONS:
            regions[region].append((zone, ", ".join(reversed(_place(city).split("/")))))
        elif zone in ("UTC", chosen):  # The API also takes old names, like US/Eastern.
            others.append((zone, zone))
    return [
        *others,
        *((name, sorted(zones, key=lambda each: each[1])) for name, zones in regions.items()),
    ]


def _place(zone: str) -> str:
    return zone.replace("_", " ")
