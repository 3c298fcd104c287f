from typing import cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from agentops.presenting.memories import matching
from approvals.models import User
from tools.declaration.modes import Flow
from turns.models import Agent
from turns.models.memory import MemoryQuerySet, MemoryScope


class MemoryFilters(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": _("Reference or words")}),
        label=_("Search"),
    )
    scope = forms.ChoiceField(
        required=False, label=_("Scope"), choices=[("", _("Any scope")), *MemoryScope.choices]
    )
    agent = forms.ModelChoiceField(
        Agent.objects.none(),
        required=False,
        to_field_name="name",
        empty_label=_("Any agent"),
        label=_("Agent"),
    )
    label = forms.ChoiceField(
        required=False,
        label=_("Label"),
        choices=[
            ("", _("Any label")),
            (Flow.PRIVATE.value, _("Private")),
            (Flow.UNTRUSTED.value, _("Untrusted")),
        ],
    )

    def __init__(self, query: QueryDict, user: User) -> None:
        super().__init__(query)
        # One's own memories outlast one's place in their agent's team.
        remembering = Agent.objects.filter(pk__in=user.memories.values("agent"))
        agents = Agent.objects.visible_to(user) | remembering
        cast("forms.ModelChoiceField[Agent]", self.fields["agent"]).queryset = agents

    def narrow(self, memories: MemoryQuerySet) -> MemoryQuerySet:
        """A wrong filter matches nothing, so that a full list never passes for a filtered one."""
        if not self.is_valid():
            return memories.none()
        asked = self.cleaned_data
        if asked["scope"]:
            memories = memories.filter(user__isnull=asked["scope"] == MemoryScope.SHARED)
        if asked["agent"]:
            memories = memories.filter(agent=asked["agent"])
        if asked["label"]:
            memories = memories.filter(**{f"is_{asked['label']}": True})
        return memories.filter(matching(asked["q"])) if asked["q"] else memories
