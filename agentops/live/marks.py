"""Small values that change whenever a topic does: a turn's id, a session's topic, or `INBOX`."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Count, Max, Sum
from django.db.models.functions import Length

from approvals.models import ApprovalRequest
from approvals.models.request import RequestQuerySet
from turns.engine.events import INBOX
from turns.models import AgentTurn

SESSION = "session:"


def session_topic(session_id: UUID) -> str:
    return f"{SESSION}{session_id}"


def with_sessions(heard: Collection[str], followed: Collection[str]) -> set[str]:
    """A commit names only its turn. Finding the session here costs the workers nothing."""
    if not heard or not (sessions := _session_ids(followed)):
        return set(heard)
    turns = AgentTurn.objects.filter(pk__in=_turn_ids(heard), session__in=sessions)
    return {*heard, *map(session_topic, turns.values_list("session", flat=True))}


def read_marks(topics: Collection[str]) -> dict[str, object]:
    written = Length("draft__text")
    turns = AgentTurn.objects.filter(pk__in=_turn_ids(topics))
    rows = turns.values_list("pk", "last_seq", written)
    marks: dict[str, object] = {str(pk): tuple(mark) for pk, *mark in rows}
    sessions = AgentTurn.objects.filter(session__in=_session_ids(topics)).values_list("session")
    for pk, *mark in sessions.annotate(seq=Sum("last_seq"), written=Sum(written)):
        marks[session_topic(pk)] = tuple(mark)
    if INBOX in topics:
        marks[INBOX] = inbox_mark(ApprovalRequest.objects.all())
    return marks


def _turn_ids(topics: Collection[str]) -> list[str]:
    return [topic for topic in topics if topic != INBOX and not topic.startswith(SESSION)]


def _session_ids(topics: Collection[str]) -> list[UUID]:
    return [UUID(topic.removeprefix(SESSION)) for topic in topics if topic.startswith(SESSION)]


def inbox_mark(requests: RequestQuerySet) -> object:
    """The newest of all is part of it, so that one which opens and closes still leaves a trace."""
    newest = requests.order_by("-created_at").values_list("pk", flat=True).first()
    pending = requests.pending().aggregate(
        Count("pk", distinct=True),
        Max("decisions__pk"),
        Sum("owner"),
        Count("stages__escalated_at"),
    )
    return newest, pending
