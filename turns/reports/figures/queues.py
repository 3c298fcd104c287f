"""What waits at this moment. It comes from the records, so it is right with no worker alive."""

from collections.abc import Callable, Collection
from typing import Any

from django.db.models import F, QuerySet

from approvals.models import ApprovalRequest
from turns.models import AgentTurn, AgentVersion


def _due_turns(agent_ids: Collection[int]) -> QuerySet[Any]:
    due = AgentTurn.objects.filter(due_at__isnull=False, version__in=_published(agent_ids))
    return due.annotate(at=F("due_at"))


def _pending_requests(agent_ids: Collection[int]) -> QuerySet[Any]:
    pending = ApprovalRequest.objects.pending()
    return pending.filter(link__turn__version__in=_published(agent_ids)).annotate(
        at=F("created_at")
    )


def _published(agent_ids: Collection[int]) -> QuerySet[AgentVersion]:
    return AgentVersion.objects.filter(agent__in=agent_ids, number__gt=0)


QUEUES: dict[str, Callable[[Collection[int]], QuerySet[Any]]] = {
    "queue_age": _due_turns,
    "request_age": _pending_requests,
}
"""By figure. Each row's `at` is since when it waits."""
