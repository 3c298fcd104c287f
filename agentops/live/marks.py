"""Small values that change whenever a topic does: a turn's id, a session's topic, or `INBOX`."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Count, Max, Q, Sum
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


def with_families(heard: Collection[str], followed: Collection[str]) -> set[str]:
    """The topics of the turns whose tasks may have changed, and those of their sessions."""
    turn_ids, sessions = _turn_ids(followed), _session_ids(followed)
    if not (turn_ids or sessions) or not _turn_ids(heard):
        return set()
    tasks = AgentTurn.objects.filter(pk__in=_turn_ids(heard), root__isnull=False)
    roots = set(tasks.values_list("root", flat=True))
    related = AgentTurn.objects.filter(
        Q(pk__in=roots) | Q(root__in=roots), Q(pk__in=turn_ids) | Q(session__in=sessions)
    )
    rows = related.values_list("pk", "session")
    return {topic for key, session in rows for topic in (str(key), session_topic(session))}


def read_marks(topics: Collection[str]) -> dict[str, object]:
    written = Length("draft__text")
    turns = AgentTurn.objects.filter(pk__in=_turn_ids(topics))
    rows = list(turns.values_list("pk", "root", "last_seq", written))
    of_roots = _task_events("root", [root or pk for pk, root, *_mark in rows])
    marks: dict[str, object] = {
        str(pk): (*mark, of_roots.get(root or pk)) for pk, root, *mark in rows
    }
    sessions = AgentTurn.objects.filter(session__in=_session_ids(topics))
    grouped = sessions.values_list("session", "session__root")
    sums = list(grouped.annotate(seq=Sum("last_seq"), written=Sum(written)))
    of_sessions = _task_events("session__root", [root or pk for pk, root, *_mark in sums])
    for pk, root, *mark in sums:
        marks[session_topic(pk)] = (*mark, of_sessions.get(root or pk))
    if INBOX in topics:
        marks[INBOX] = inbox_mark(ApprovalRequest.objects.all())
    return marks


def _task_events(field: str, roots: list[UUID]) -> dict[UUID, int]:
    tasks = AgentTurn.objects.filter(**{f"{field}__in": roots})
    return dict(tasks.values_list(field).annotate(Sum("last_seq")))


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
