"""What the dashboard's URLs can ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, cast
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from agentops.presenting.time_field import TimeInUtc
from approvals.models import User
from tools.base.errors import Invalid
from turns.reports.figures.audience import chosen_ids, watched_agents
from turns.reports.figures.catalogue import Figure
from turns.reports.figures.periods import Period, Preset, period_of
from turns.reports.figures.rows import LARGEST, NEWEST, Rows

NOT_A_DAY = {"invalid": _("Give a date like 2030-01-31.")}
NOT_A_TIME = {"invalid": _("Give a time like 2030-01-31T09:00:00Z.")}


def _day(label: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, required=False, widget=widget, error_messages=NOT_A_DAY)


class Filters(forms.Form):
    """Once it is valid, it has a `period` and `agent_ids`."""

    range = forms.ChoiceField(
        label=_("Range"),
        required=False,
        choices=Preset.choices,
        error_messages={"invalid_choice": _("Choose one of the ranges on this page.")},
    )
    first_day = _day(_("First day"))
    last_day = _day(_("Last day"))
    agent = forms.CharField(label=_("Agent"), required=False, widget=forms.Select)

    period: Period
    agent_ids: list[int]

    def __init__(self, query: QueryDict, user: User) -> None:
        super().__init__(query, label_suffix="")
        self.agents = watched_agents(user)
        named = [(agent.name, agent.title) for agent in self.agents]
        cast(forms.Select, self.fields["agent"].widget).choices = [("", _("All agents")), *named]

    def clean(self) -> None:
        asked = self.cleaned_data
        if not self.errors:
            with self._at_their_fields():
                self.period = period_of(asked["range"], asked["first_day"], asked["last_day"])
                self.agent_ids = chosen_ids(self.agents, asked["agent"])

    @property
    def query(self) -> str:
        """The range and the agent, for a link that keeps them."""
        return urlencode(
            {name: self.data[name] for name in Filters.base_fields if self.data.get(name)}
        )

    @property
    def agent_title(self) -> str:
        return next((each.title for each in self.agents if each.name == self.data.get("agent")), "")

    @contextmanager
    def _at_their_fields(self) -> Iterator[None]:
        try:
            yield
        except Invalid as refusal:
            for fault in refusal.fields:
                self.add_error(fault.place, fault.message)


class RowFilters(Filters):
    """`since` and `until` pin the range, so a link lists what its figure counted as time passes."""

    since = TimeInUtc(label=_("Since"), required=False, error_messages=NOT_A_TIME)
    until = TimeInUtc(label=_("Until"), required=False, error_messages=NOT_A_TIME)
    kind = forms.CharField(label=_("Kind"), required=False)
    order = forms.ChoiceField(
        label=_("Order"),
        required=False,
        choices=[(NEWEST, _("Newest first")), (LARGEST, _("Largest first"))],
    )
    turn = forms.CharField(
        label=_("Turn"),
        required=False,
        widget=forms.SearchInput({"placeholder": _("A turn's reference")}),
    )

    rows: Rows

    def __init__(self, query: QueryDict, user: User, figure: Figure) -> None:
        super().__init__(query, user)
        self.figure = figure

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        asked = self.cleaned_data
        since: datetime = asked["since"] or self.period.since
        until: datetime = asked["until"] or self.period.until
        with self._at_their_fields():
            self.rows = Rows(
                self.figure,
                self.agent_ids,
                since=since,
                until=until,
                kind=asked["kind"],
                turn=asked["turn"],
            )
