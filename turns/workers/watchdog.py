"""The process that `agentops worker` is. It runs no step itself, so it outlives any of them."""

import gc
import logging
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django_q.models import OrmQ

from tools.base.database import UNAVAILABLE, configure_for_workers, reconnect
from turns.engine.leases import Lease, held_leases, lease_seconds, revoke
from turns.engine.processes import is_known_dead
from turns.engine.scheduling import call_a_worker, fire_timers
from turns.jobs.queue import JOB_QUEUE, call_a_job_worker
from turns.jobs.running import due_jobs, held_job_leases, revoke_job
from turns.models import AgentTurn
from turns.workers import tasks
from turns.workers.supervision import Supervisor

logger = logging.getLogger(__name__)

ROUND_SECONDS = 0.25


class Watchdog:
    def __init__(self) -> None:
        self._supervisor = Supervisor()
        self._stop_signals = 0
        self._seeing_since = self._last_round = time.monotonic()

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._note_signal)
        configure_for_workers(lease_seconds())
        tasks.warm_up()
        gc.freeze()  # Keeps the collector from touching, and so copying, pages that forks share.
        logger.info("Starting %s worker processes.", settings.WORKERS.processes)
        try:
            while not self._stop_signals:
                self._supervisor.keep_running()
                self._try_a_round()
                time.sleep(ROUND_SECONDS)
        finally:
            logger.info("Stopping once running steps finish. Signal again to stop at once.")
            self._supervisor.stop(is_impatient=lambda: self._stop_signals > 1)
            with suppress(*UNAVAILABLE):
                self._recover_leases()

    def _try_a_round(self) -> None:
        try:
            self._recover_leases()
            fire_timers()
            self._replace_lost_tasks()
        except UNAVAILABLE as error:
            logger.warning("The watchdog waits for the database: %s", error)
            reconnect()
            self._seeing_since = time.monotonic()
        except Exception:
            logger.exception("The watchdog's round failed.")

    def _recover_leases(self) -> None:
        turn_leases, job_leases = held_leases(), held_job_leases()
        if time.monotonic() - self._last_round > lease_seconds() / 2:
            self._seeing_since = time.monotonic()
        self._last_round = time.monotonic()
        for lease in turn_leases:
            self._recover(lease, revoke)
        for lease in job_leases:
            self._recover(lease, revoke_job)

    def _recover(self, lease: Lease, take_back: Callable[..., None]) -> None:
        # What blinded us (a database restart, a suspended machine) kept healthy workers from
        # renewing too. Give them the time to do so before we call them silent.
        has_watched = time.monotonic() - self._seeing_since > lease_seconds() / 2
        is_silent = lease.has_lapsed and has_watched
        if is_silent and not is_known_dead(lease.owner):
            self._supervisor.kill(lease.owner)
        if (is_dead := is_known_dead(lease.owner)) or is_silent:
            take_back(lease, is_dead=is_dead)

    def _replace_lost_tasks(self) -> None:
        due_turns = AgentTurn.objects.filter(due_at__isnull=False)
        _top_up(due_turns, OrmQ.objects.exclude(key=JOB_QUEUE), call_a_worker)
        _top_up(due_jobs(), OrmQ.objects.filter(key=JOB_QUEUE), call_a_job_worker)

    def _note_signal(self, *_: object) -> None:
        self._stop_signals += 1


def _top_up(due: QuerySet[Any], queued: QuerySet[Any], call: Callable[[], None]) -> None:
    """See that each due row has a task. One too many only wakes a worker for nothing."""
    most = 200
    if wanted := due[:most].count():
        for _ in range(wanted - queued[:most].count()):
            with transaction.atomic():
                call()
