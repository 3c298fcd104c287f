"""The filters of the audit page, its CSV and its API route."""

import re
from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from agentops.presenting.time_field import TimeInUtc
from agentops.templatetags.times import time_zone
from approvals.models import Change
from tools.base.errors import FieldError, Invalid
from turns.audit.search import Search
from turns.models import Event


def _types() -> list[tuple[str, Any]]:
    def named(values: list[str]) -> list[tuple[str, str]]:
        return [(each, each.replace("_", " ").capitalize()) for each in sorted(values)]

    return [
        ("", _("Any type")),
        (_("Turns"), named(Event.values)),
        (_("Trail"), named(Change.values)),
    ]


def _words(label: StrOrPromise, example: StrOrPromise) -> forms.CharField:
    widget = forms.SearchInput({"placeholder": example})
    return forms.CharField(label=label, required=False, max_length=200, widget=widget)


class TimeFilter(TimeInUtc):
    """With no offset of its own, it is in the reader's time zone."""

    def __init__(self, label: StrOrPromise) -> None:
        super().__init__(
            label=label,
            required=False,
            input_formats=[],  # ISO 8601 only: 01/02/2030 could be either of two days.
            widget=forms.DateTimeInput({"type": "datetime-local"}),
            error_messages={
                "invalid": gettext_lazy("Use a time like 2030-01-31T09:00."),
                "ambiguous_timezone": gettext_lazy(
                    "The clocks change then, so that time occurs twice or not at all. "
                    "Use one an hour earlier or later."
                ),
            },
        )

    def to_python(self, value: Any) -> datetime | None:
        try:
            return super().to_python(value)
        except forms.ValidationError as error:
            raise forms.ValidationError(self.error_messages[error.code or "invalid"]) from None


class AuditFilters(forms.Form):
    person = _words(gettext_lazy("Person"), gettext_lazy("Username"))
    tool = _words(gettext_lazy("Tool"), gettext_lazy("Its exact name"))
    target = _words(gettext_lazy("Target"), gettext_lazy("An order, a user, a rule"))
    turn = _words(gettext_lazy("Turn"), gettext_lazy("Reference or id"))
    type = forms.ChoiceField(
        label=gettext_lazy("Type"),
        required=False,
        choices=_types,
        error_messages={"invalid_choice": gettext_lazy("There is no such type of event or entry.")},
    )
    since = TimeFilter(gettext_lazy("From"))
    until = TimeFilter(gettext_lazy("Before"))

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in ("since", "until"):
            self.fields[name].label = f"{self.fields[name].label} ({time_zone()})"

    def clean_turn(self) -> str:
        digits: str = self.cleaned_data["turn"].replace("-", "")
        if self.cleaned_data["turn"] and not re.fullmatch("[0-9a-fA-F]{8,32}", digits):
            raise forms.ValidationError(_("Use a turn's id, or its reference of 8 characters."))
        return digits

    def search(self) -> Search:
        if not self.is_valid():
            faults = [FieldError((name,), str(said[0])) for name, said in self.errors.items()]
            raise Invalid(fields=faults)
        return Search(**self.cleaned_data)
