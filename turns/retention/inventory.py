"""What an erasure would take, counted. An admin need not be able to read any of it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest
from turns.models import AgentPlanItem, Artifact, PinnedNote, SessionWorkspace
from turns.retention.extent import Extent


@dataclass(frozen=True)
class Count:
    kind: str
    label: str
    count: int


def inventory_of(extent: Extent) -> list[Count]:
    """Only the kinds of which there is something."""
    turns, sessions = extent.open_turns, extent.sessions.filter(erased_at=None)
    requests = ApprovalRequest.objects.filter(link__turn__in=turns)
    asked_for = turns.filter(parent=None, is_replay=False).values("session")
    workspaces = SessionWorkspace.objects.filter(session__in=sessions, removed_at=None)
    kinds: list[tuple[str, str, QuerySet[Any]]] = [
        ("sessions", _("Conversations"), sessions.filter(pk__in=asked_for)),
        ("turns", _("Turns, with tasks and replays"), turns),
        ("tasks", _("Tasks among them"), turns.exclude(parent=None)),
        ("replays", _("Replays among them"), turns.filter(is_replay=True)),
        ("steps", _("Steps"), AgentPlanItem.objects.filter(turn__in=turns)),
        ("requests", _("Approval requests"), requests),
        ("artifacts", _("Files and large results"), Artifact.objects.filter(turn__in=turns)),
        ("workspaces", _("Workspaces"), workspaces),
        ("notes", _("Pinned notes"), PinnedNote.objects.filter(session__in=sessions)),
        ("memories", _("Memories"), extent.memories),
        ("cases", _("Evaluation cases"), extent.cases),
        ("batch_rows", _("Batch rows that ran"), extent.batch_rows),
        ("batches", _("Whole batches"), extent.batches),
        ("uploads", _("Unused uploads"), extent.uploads),
    ]
    return [Count(kind, label, count) for kind, label, rows in kinds if (count := rows.count())]
