from datetime import date, datetime, time
from typing import cast

from django import forms
from django.db.models import Exists, OuterRef
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.models import User
from tools.base.database import ExistsForRow
from turns.models import Agent, AgentPlanItem, AgentTurn, ItemStatus, Outcome, TurnStatus
from turns.models.turn import TurnQuerySet
from turns.reports.kin import with_task_waits
from turns.reports.search import KINDS, search

UNFINISHED = "unfinished"


def listed_turns(user: User) -> TurnQuerySet:
    """Newest first, with all that a row shows."""
    turns = AgentTurn.objects.visible_to(user).select_related("version__agent", "requester")
    slim = turns.defer("output_text", "version__prompt")
    return with_task_waits(slim).order_by("-created_at", "pk")


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"})

    def validate(self, value: date | None) -> None:
        if value and not 1 < value.year < 9999:  # In another zone it would leave the calendar.
            raise forms.ValidationError(self.error_messages["invalid"])


class TurnFilters(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=255,
        widget=forms.SearchInput({"placeholder": _("Any id, person or value")}),
        label=_("Search"),
    )
    status = forms.ChoiceField(
        required=False,
        label=_("Status"),
        choices=[("", _("Any status")), (UNFINISHED, _("Unfinished")), *TurnStatus.choices],
    )
    outcome = forms.ChoiceField(
        required=False, label=_("Outcome"), choices=[("", _("Any outcome")), *Outcome.choices]
    )
    agent = forms.ModelChoiceField(
        Agent.objects.none(),
        required=False,
        label=_("Agent"),
        to_field_name="name",
        empty_label=_("Any agent"),
    )
    kind = forms.ChoiceField(
        required=False,
        label=_("Kind"),
        choices=[
            ("", _("Any kind")),
            ("request", _("Requests")),
            ("task", _("Their tasks")),
            ("real", _("Requests and tasks")),
            ("replay", _("Replays")),
        ],
    )
    owner = forms.ChoiceField(
        required=False, label=_("Owner"), choices=[("", _("Any owner")), ("me", _("Owned by me"))]
    )
    since = Day(required=False, label=_("From"))
    until = Day(required=False, label=_("To"))
    failed_step = forms.CharField(required=False, max_length=64, widget=forms.HiddenInput)

    def __init__(self, query: QueryDict, user: User) -> None:
        super().__init__(query)
        # A rule can ask a reviewer to decide for another team's agent.
        met = AgentTurn.objects.visible_to(user).filter(version__agent=OuterRef("pk"))
        known = Agent.objects.visible_to(user) | Agent.objects.filter(
            ExistsForRow(met), is_draft=False
        )
        cast("forms.ModelChoiceField[Agent]", self.fields["agent"]).queryset = known

    def narrow(self, turns: TurnQuerySet, user: User) -> TurnQuerySet:
        """A wrong filter matches nothing, so that a full list never passes for a filtered one."""
        if not self.is_valid():
            return turns.none()
        asked, zone = self.cleaned_data, timezone.get_current_timezone()
        if status := asked["status"]:
            turns = turns.unfinished() if status == UNFINISHED else turns.filter(status=status)
        if asked["outcome"]:
            turns = turns.filter(outcome=asked["outcome"])
        if asked["agent"]:
            turns = turns.filter(version__agent=asked["agent"])
        if asked["kind"]:
            turns = turns.filter(KINDS[asked["kind"]])
        if asked["owner"]:
            turns = turns.filter(owner=user)
        if asked["since"]:
            turns = turns.filter(created_at__gte=datetime.combine(asked["since"], time.min, zone))
        if asked["until"]:
            turns = turns.filter(created_at__lte=datetime.combine(asked["until"], time.max, zone))
        if tool := asked["failed_step"]:
            steps = AgentPlanItem.objects.filter(turn=OuterRef("pk"), status=ItemStatus.FAILED)
            turns = turns.filter(Exists(steps.filter(tool=tool)))
        return search(turns, asked["q"]) if asked["q"] else turns
