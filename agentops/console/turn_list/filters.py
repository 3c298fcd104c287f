import re
from typing import cast

from django import forms
from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict

from approvals.models import User
from turns.models import Agent, AgentPlanItem, AgentTurn, ItemStatus, Outcome, TurnStatus
from turns.models.turn import TurnQuerySet

UNFINISHED = "unfinished"


def listed_turns(user: User) -> TurnQuerySet:
    """Newest first, with all that a row shows."""
    turns = AgentTurn.objects.visible_to(user).select_related("version__agent", "requester")
    return turns.defer("output_text", "version__prompt").order_by("-created_at", "pk")


class TurnFilters(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Reference, person or value"}),
        label="Search",
    )
    status = forms.ChoiceField(
        required=False,
        choices=[("", "Any status"), (UNFINISHED, "Unfinished"), *TurnStatus.choices],
    )
    outcome = forms.ChoiceField(required=False, choices=[("", "Any outcome"), *Outcome.choices])
    agent = forms.ModelChoiceField(
        Agent.objects.none(), required=False, to_field_name="name", empty_label="Any agent"
    )
    owner = forms.ChoiceField(required=False, choices=[("", "Any owner"), ("me", "Owned by me")])
    failed_step = forms.CharField(required=False, max_length=64, widget=forms.HiddenInput)

    def __init__(self, query: QueryDict, user: User) -> None:
        super().__init__(query)
        # A rule can ask a reviewer to decide for another team's agent.
        met = AgentTurn.objects.visible_to(user).filter(version__agent=OuterRef("pk"))
        known = Agent.objects.visible_to(user) | Agent.objects.filter(Exists(met))
        cast("forms.ModelChoiceField[Agent]", self.fields["agent"]).queryset = known

    def narrow(self, turns: TurnQuerySet, user: User) -> TurnQuerySet:
        """A wrong filter matches nothing, so that a full list never passes for a filtered one."""
        if not self.is_valid():
            return turns.none()
        asked = self.cleaned_data
        if status := asked["status"]:
            turns = turns.unfinished() if status == UNFINISHED else turns.filter(status=status)
        if asked["outcome"]:
            turns = turns.filter(outcome=asked["outcome"])
        if asked["agent"]:
            turns = turns.filter(version__agent=asked["agent"])
        if asked["owner"]:
            turns = turns.filter(owner=user)
        if tool := asked["failed_step"]:
            steps = AgentPlanItem.objects.filter(turn=OuterRef("pk"), status=ItemStatus.FAILED)
            turns = turns.filter(Exists(steps.filter(tool=tool)))
        return turns.filter(_matching(asked["q"])) if asked["q"] else turns


def _matching(words: str) -> Q:
    calls = AgentPlanItem.objects.filter(turn=OuterRef("pk"), arguments_text__icontains=words)
    found = (
        Q(message__icontains=words)
        | Q(input_text__icontains=words)
        | Q(requester__username__iexact=words)
        | Q(session__key=words)
        | Q(Exists(calls))
    )
    digits = words.replace("-", "")
    if re.fullmatch("[0-9a-fA-F]{8,32}", digits):  # A reference is the start of an id.
        found |= Q(pk__range=(digits.ljust(32, "0"), digits.ljust(32, "f")))
    return found
