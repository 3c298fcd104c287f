"""Which turns have events that the figures lack. Finding them costs the engine nothing.

The bookmark follows the events' ids. On PostgreSQL a lower id can commit after a higher one, so
the ids that it passes over are kept, and looked for until no transaction can still hold them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from tools.base import clock
from turns.models import AgentEvent, AgentTurn
from turns.models.figures import FigureBookmark, ReadTurn

MOST_TURNS = 300
MOST_EVENTS = 5000
MOST_GAPS = 100
LONGEST_TRANSACTION_SECONDS = 900

Gap = list[int]


@dataclass
class Backlog:
    """One round's worth."""

    last_event: int
    gaps: list[Gap]
    turns: set[UUID]
    unread: dict[UUID, int]
    """Those of them that no earlier round has read to their end, with their last event's seq."""


def next_backlog(bookmark: FigureBookmark) -> Backlog:
    now = clock.now().timestamp()
    late = _committed_late(bookmark.gaps)
    gaps = [gap for gap in bookmark.gaps if late or gap[2] > now]
    backlog = Backlog(bookmark.last_event, gaps, late, _unread(late))
    events = AgentEvent.objects.filter(pk__gt=bookmark.last_event).order_by("pk")
    page = list(events.values_list("pk", "turn", "at")[:MOST_EVENTS])
    candidates = list(dict.fromkeys(turn_id for _, turn_id, _ in page))[:MOST_TURNS]
    unread, room, known = _unread(candidates), MOST_EVENTS, set(candidates)
    for event_id, turn_id, at in page:
        if turn_id not in backlog.turns:
            if turn_id not in known or room <= 0:
                break
            backlog.turns.add(turn_id)
            room -= unread.get(turn_id, 0)
        if turn_id in unread:
            backlog.unread[turn_id] = unread[turn_id]
        until = int(at.timestamp()) + LONGEST_TRANSACTION_SECONDS
        if event_id > backlog.last_event + 1 and until > now:
            gaps.append([backlog.last_event + 1, event_id - 1, until])
        backlog.last_event = event_id
    if len(gaps) > MOST_GAPS:  # One wide gap finds the same events as many narrow ones.
        backlog.gaps = [[gaps[0][0], gaps[-1][1], max(gap[2] for gap in gaps)]]
    return backlog


def behind_since(agent_ids: Collection[int]) -> datetime | None:
    """When the first event of these agents that the figures have not reached happened."""
    read = Coalesce(Subquery(FigureBookmark.objects.values("last_event")[:1]), 0)
    agent = AgentTurn.objects.filter(pk=OuterRef("turn")).values("version__agent")
    events = AgentEvent.objects.filter(pk__gt=read).alias(agent=Subquery(agent))
    return events.filter(agent__in=agent_ids).order_by("pk").values_list("at", flat=True).first()


def _committed_late(gaps: list[Gap]) -> set[UUID]:
    if not gaps:
        return set()
    within = Q(*(Q(pk__range=gap[:2]) for gap in gaps), _connector=Q.OR)
    is_read = Exists(ReadTurn.objects.filter(turn=OuterRef("turn"), seq__gte=OuterRef("seq")))
    events = AgentEvent.objects.filter(within, ~is_read).order_by()
    return set(events.values_list("turn", flat=True)[:MOST_TURNS])


def _unread(turn_ids: Collection[UUID]) -> dict[UUID, int]:
    read = dict(ReadTurn.objects.filter(turn__in=turn_ids).values_list("turn", "seq"))
    turns = AgentTurn.objects.filter(pk__in=turn_ids).values_list("pk", "last_seq")
    return {turn_id: seq for turn_id, seq in turns if seq > read.get(turn_id, 0)}
