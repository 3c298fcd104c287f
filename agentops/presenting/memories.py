"""A memory as one person may see it. The page and the API show the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from approvals.models import User
from turns.actions.memories import may_change
from turns.memory.finding import words_in
from turns.models import AgentTurn
from turns.models.memory import Memory, MemoryQuerySet
from turns.models.references import ids_beginning


@dataclass(frozen=True)
class Row:
    memory: Memory
    may_change: bool
    author: User | None
    """Only for themselves and for those who may change it."""
    turn_id: UUID | None
    """Its source, if they may open that."""

    @property
    def turn_reference(self) -> str:
        return self.turn_id.hex[:8].upper() if self.turn_id else ""


def listed_for(user: User) -> MemoryQuerySet:
    memories = Memory.objects.visible_to(user).select_related("agent", "author")
    return memories.order_by("-created_at", "-id")


def rows_of(memories: Sequence[Memory], user: User) -> list[Row]:
    sources = AgentTurn.objects.filter(pk__in=[each.source_turn_id for each in memories])
    open_to_them = set(sources.visible_to(user).values_list("pk", flat=True))
    return [
        Row(
            memory,
            may_change=(is_theirs := may_change(memory, user)),
            author=memory.author if is_theirs or memory.author_id == user.pk else None,
            turn_id=memory.source_turn_id if memory.source_turn_id in open_to_them else None,
        )
        for memory in memories
    ]


def matching(query: str) -> Q:
    """All of its words, or else the start of an id, as the trail gives one."""
    found = Q(*(Q(folded_text__contains=word) for word in words_in(query) or [query]))
    if ids := ids_beginning(query):
        found |= Q(pk__range=ids)
    return found
