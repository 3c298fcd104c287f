"""What holds for every write, a tool's or a person's. Call these inside a transaction."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from tools.base import clock
from tools.base.errors import Conflict, Invalid
from tools.base.secrets import SEALED, holds_a_secret
from tools.base.spellings.numbers import written
from tools.base.text import is_hidden, is_storable
from tools.declaration.modes import Flow
from turns.memory.finding import folded
from turns.models import Agent
from turns.models.memory import Memory, MemoryQuerySet, longest_life
from turns.models.retention import LegalHold

MOST_CHARACTERS = 1000
MOST_OWN, MOST_SHARED = 200, 500


@dataclass(frozen=True)
class Shelf:
    """One person's memories with an agent, or without a person the agent's shared ones."""

    agent_id: int
    user_id: int | None

    @property
    def memories(self) -> MemoryQuerySet:
        return Memory.objects.live().filter(agent=self.agent_id, user=self.user_id)

    def lock(self) -> None:
        """Until the transaction ends, no other write can add a twin or take the last place."""
        agents = Agent.objects.select_for_update(no_key=True)
        list(agents.filter(pk=self.agent_id).values_list("pk"))

    def twin_of(self, text: str) -> Memory | None:
        """Locked, or saving it could bring back a row that was erased meanwhile."""
        return self.memories.select_for_update().filter(text=text).first()

    def new(self, text: str, *, author_id: int) -> Memory:
        """Not saved yet. A full shelf refuses, as dropping the oldest would lose facts unseen."""
        most = MOST_OWN if self.user_id else MOST_SHARED
        if self.memories.count() >= most:
            message = _("This memory is full, at %(most)s entries. Remove one first.")
            raise Conflict(message % {"most": written(most)}, code="memory_full")
        return Memory(agent_id=self.agent_id, user_id=self.user_id, text=text, author_id=author_id)


def clean_text(text: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    if all(each.isspace() or is_hidden(each) for each in text) or not is_storable(text):
        raise Invalid.field("text", _("Write the fact to remember, in plain text."))
    if len(text) > MOST_CHARACTERS:
        message = _("Use at most %(most)s characters. Keep each fact in a memory of its own.")
        raise Invalid.field("text", message % {"most": written(MOST_CHARACTERS)})
    if SEALED.search(text) or holds_a_secret(text):
        raise Invalid.field("text", _("A memory cannot hold a secret. Leave it out."))
    return text


def is_held(memory: Memory) -> bool:
    return LegalHold.objects.in_force().held_memories().filter(pk=memory.pk).exists()


def refuse_if_held(memory: Memory) -> None:
    """It does not say why, as only admins may know of a legal hold."""
    if is_held(memory):
        message = _("This memory must be kept as it is for now. An admin can say more.")
        raise Conflict(message, code="memory_kept")


def store(memory: Memory, *, labels: Collection[str], expires_at: datetime | None) -> None:
    """Save it as written now. A label is never taken off, and no lifetime passes the limit."""
    now, longest = clock.now(), longest_life()
    ends = [expires_at, None if longest is None else now + longest]
    memory.written_at, memory.expires_at = now, min(filter(None, ends), default=None)
    memory.is_private |= Flow.PRIVATE in labels
    memory.is_untrusted |= Flow.UNTRUSTED in labels
    memory.folded_text = folded(memory.text)
    memory.revision += not memory._state.adding
    memory.save()
