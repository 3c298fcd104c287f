from datetime import datetime
from types import EllipsisType
from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from agentops.console.action_form import ActionForm, Prose
from approvals.models import Role, User
from tools.base import clock
from tools.base.limits import DAY
from turns.actions.memories import add_memory, agents_to_tell, correct_memory
from turns.memory.keeping import MOST_CHARACTERS
from turns.models.memory import Memory, MemoryScope, keeps_shared_memories, longest_life

LONGEST, UNCHANGED = "longest", "unchanged"
LIFETIMES = {7: _("For 7 days"), 30: _("For 30 days"), 90: _("For 90 days"), 365: _("For a year")}
SCOPES = {
    MemoryScope.OWN: _("Only my own sessions"),
    MemoryScope.SHARED: _("The sessions of everyone who uses the agent"),
}
CHOOSE = {"invalid_choice": _("Choose one of the options."), "required": _("Choose one.")}


def scopes_for(user: User) -> list[MemoryScope]:
    """Those in which they may add a memory."""
    may = {
        MemoryScope.OWN: user.has_role(Role.STAFF),
        MemoryScope.SHARED: keeps_shared_memories(user),
    }
    return [scope for scope in MemoryScope if may[scope]]


class MemoryForm(ActionForm):
    text = Prose(
        rows=4,
        max_length=MOST_CHARACTERS,
        label=_("What to remember"),
        help_text=_("One fact that makes sense by itself. Never a password or a key."),
        error_messages={"required": _("Write the fact to remember, in plain text.")},
    )
    lifetime = forms.ChoiceField(label=_("Keep it"), initial=LONGEST, error_messages=CHOOSE)
    private = forms.BooleanField(
        required=False,
        label=_("It holds private data"),
        help_text=_("A session that recalls a private memory counts as having read private data."),
    )

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user = user
        self.fields["text"].widget.attrs["dir"] = "auto"

    def offer(self, name: str, choices: list[tuple[str, Any]]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices


class AddForm(MemoryForm):
    agent = forms.ChoiceField(label=_("Agent"), error_messages=CHOOSE)
    scope = forms.ChoiceField(
        label=_("Who can recall it"), widget=forms.RadioSelect, error_messages=CHOOSE
    )
    field_order = ["agent", "text", "scope"]

    def __init__(self, data: QueryDict | None, *, user: User, agent: str = "") -> None:
        scopes = scopes_for(user)
        initial = {"agent": agent, "scope": scopes[0].value, "private": True}
        super().__init__(data, user=user, initial=initial)
        agents = [(each.name, each.title) for each in agents_to_tell(user)]
        self.offer("agent", [("", _("Choose an agent")), *agents])
        self.offer("scope", [(each.value, SCOPES[each]) for each in scopes])
        self.offer("lifetime", _lifetimes())

    def add(self, lifetime: str, **fields: Any) -> Memory:
        return add_memory(actor=self.user, expires_at=_end_of(lifetime), **fields)


class CorrectForm(MemoryForm):
    seen_version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, *, user: User, memory: Memory) -> None:
        super().__init__(data, user=user, initial={"text": memory.text, "lifetime": UNCHANGED})
        self.memory = memory
        self.offer("lifetime", [(UNCHANGED, _("As long as before")), *_lifetimes()])
        if memory.is_private:
            del self.fields["private"]

    @property
    def next_version(self) -> str:
        """Once they have been told of a conflict and shown the new text, a save goes through."""
        is_untold = self.is_bound and not self.non_field_errors()
        return str((is_untold and self.cleaned_data.get("seen_version")) or self.memory.revision)

    def correct(self, lifetime: str, **fields: Any) -> Memory:
        ends: datetime | EllipsisType | None = ... if lifetime == UNCHANGED else _end_of(lifetime)
        return correct_memory(self.memory.pk, actor=self.user, expires_at=ends, **fields)


def _lifetimes() -> list[tuple[str, Any]]:
    if (longest := longest_life()) is None:
        return [(LONGEST, _("Until it is removed")), *((str(d), w) for d, w in LIFETIMES.items())]
    shorter = [(str(days), words) for days, words in LIFETIMES.items() if days <= longest.days]
    return [(LONGEST, _("As long as this installation allows")), *shorter]


def _end_of(lifetime: str) -> datetime | None:
    return None if lifetime == LONGEST else clock.after(int(lifetime) * DAY)
