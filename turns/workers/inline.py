"""Working on chosen turns in this process, for a command that has no worker to count on."""

from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

from django.db.models import Q

from tools.declaration.runner import Runner
from turns.engine.driver import drive
from turns.engine.holds.releasing import release_held_turns
from turns.engine.interrupts import Overran
from turns.engine.leases import claim
from turns.engine.scheduling import fire_timers
from turns.engine.tasks.reporting import report_ended_tasks
from turns.workers.tasks import PLANNERS


def work_on(turn_ids: Collection[UUID], runner: Runner) -> bool:
    """Drive one of these turns or of their tasks, if one is due. Return whether one was.

    It takes a lease as a worker does, so workers may run beside it. If the runner is stuck
    afterwards, the process must end.
    """
    fire_timers()
    report_ended_tasks()
    release_held_turns()
    if turn := claim(Q(pk__in=turn_ids) | Q(root__in=turn_ids)):
        with suppress(Overran):
            drive(turn, PLANNERS[turn.kind], runner)
    return turn is not None
