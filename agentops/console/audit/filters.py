"""The filters of the audit page, its CSV and its API route."""

import re
from datetime import UTC, datetime
from typing import Any

from django import forms

from approvals.models import Change
from tools.base.errors import FieldError, Invalid
from turns.audit.search import Search
from turns.models import Event


def _types() -> list[tuple[str, Any]]:
    def named(values: list[str]) -> list[tuple[str, str]]:
        return [(each, each.replace("_", " ").capitalize()) for each in sorted(values)]

    return [("", "Any type"), ("Turns", named(Event.values)), ("Trail", named(Change.values))]


def _words(label: str, example: str) -> forms.CharField:
    widget = forms.SearchInput({"placeholder": example})
    return forms.CharField(label=label, required=False, max_length=200, widget=widget)


class Moment(forms.DateTimeField):
    def __init__(self, label: str) -> None:
        super().__init__(
            label=label,
            required=False,
            input_formats=[],  # ISO 8601 only: 01/02/2030 could be either of two days.
            widget=forms.DateTimeInput({"type": "datetime-local"}),
            error_messages={"invalid": "Use a time like 2030-01-31T09:00."},
        )

    def to_python(self, value: Any) -> datetime | None:
        try:
            time = super().to_python(value)
            return time.astimezone(UTC) if time else None
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid"]) from None


class AuditFilters(forms.Form):
    person = _words("Person", "Username")
    tool = _words("Tool", "Its exact name")
    target = _words("Target", "An order, a user, a rule")
    turn = _words("Turn", "Reference or id")
    type = forms.ChoiceField(
        required=False,
        choices=_types,
        error_messages={"invalid_choice": "There is no such type of event or entry."},
    )
    since = Moment("From (UTC)")
    until = Moment("Before (UTC)")

    def clean_turn(self) -> str:
        digits: str = self.cleaned_data["turn"].replace("-", "")
        if self.cleaned_data["turn"] and not re.fullmatch("[0-9a-fA-F]{8,32}", digits):
            raise forms.ValidationError("Use a turn's id, or its reference of 8 characters.")
        return digits

    def search(self) -> Search:
        if not self.is_valid():
            faults = [FieldError((name,), str(said[0])) for name, said in self.errors.items()]
            raise Invalid(fields=faults)
        return Search(**self.cleaned_data)
