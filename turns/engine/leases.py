"""A lease is one worker's right to drive a turn. Its epoch fences out every earlier holder."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from tools.base import clock
from turns.engine import outcomes
from turns.engine.events import record
from turns.engine.locks import changing, lockable_turns, save_turn
from turns.engine.processes import process_name
from turns.engine.scheduling import make_due
from turns.models import AgentTurn, Event, ItemStatus, TurnStatus


@dataclass(frozen=True)
class Lease:
    row_id: UUID
    owner: str
    epoch: int
    has_lapsed: bool


def lease_seconds() -> float:
    return float(settings.WORKERS.lease_seconds)


def lease_end() -> Any:
    """By the database's clock, which every machine shares."""
    return Now() + timedelta(seconds=lease_seconds())


@transaction.atomic
def claim(among: Q | None = None) -> AgentTurn | None:
    """Take the turn that has been due longest, and a background one only if there is no other."""
    due = lockable_turns(skip_locked=True).filter(among or Q()).claimable().most_urgent_first()
    turn = due.select_related("session", "version__agent__team").first()
    if turn is None:
        return None
    turn.move_to(TurnStatus.RUNNING)
    turn.lease_owner, turn.lease_expires_at = process_name(), lease_end()
    turn.lease_epoch += 1
    event = Event.TURN_RESUMED if turn.started_at else Event.TURN_STARTED
    turn.started_at = turn.started_at or clock.now()
    record(turn, event, epoch=turn.lease_epoch, worker=turn.lease_owner)
    save_turn(turn)
    return turn


def held_leases() -> list[Lease]:
    return leases_on(AgentTurn.objects.filter(status=TurnStatus.RUNNING))


def leases_on(rows: QuerySet[Any]) -> list[Lease]:
    marked = rows.annotate(lapsed=Q(lease_expires_at__lt=Now()))
    return [Lease(*row) for row in marked.values_list("pk", "lease_owner", "lease_epoch", "lapsed")]


def revoke(lease: Lease, *, is_dead: bool) -> None:
    """Take a turn from a worker that died or fell silent. The next one goes on from the rows."""
    with changing(lease.row_id) as turn:
        if (turn.lease_owner, turn.lease_epoch) != (lease.owner, lease.epoch):
            return
        if not is_dead and not _has_lapsed(turn):  # It renewed while we looked.
            return
        record(turn, Event.WORKER_LOST, worker=lease.owner, cause="died" if is_dead else "silent")
        running = list(turn.items.filter(status=ItemStatus.RUNNING))
        turn.lost_workers += not running
        for item in running:
            outcomes.lose(turn, item, has_ended=is_dead)
        make_due(turn)


def _has_lapsed(turn: AgentTurn) -> bool:
    return AgentTurn.objects.filter(pk=turn.pk, lease_expires_at__lt=Now()).exists()
