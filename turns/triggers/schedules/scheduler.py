"""The watchdog's part. Every machine has a scheduler, and the schedule's row lock picks one.

In a deploy they have different settings. Those of the scheduler that started last are in force,
and only schedulers that have them fire. If all of those fall silent, another puts its own in force.
"""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef

from tools.base import clock
from tools.base.database import UNAVAILABLE
from turns.models.schedule import Schedule, ScheduleRun, ScheduleRunStatus, Skip
from turns.triggers.schedules import runs
from turns.triggers.schedules.settings import ScheduleSettings

logger = logging.getLogger(__name__)

LOOK_EVERY = timedelta(seconds=5)
TEND_EVERY = timedelta(seconds=30)
SILENCE = timedelta(minutes=2)


class Scheduler:
    def __init__(self) -> None:
        self._tables: dict[str, ScheduleSettings] = settings.SCHEDULES
        self._loaded_at = self._seeing_since = self._looked_at = self._look_at = clock.now()

    def fire_if_due(self) -> None:
        """It makes no query between looks, and one in a look that finds nothing to do."""
        if self._looked_at <= (now := clock.now()) < self._look_at:
            return
        rows = self._read()
        # What kept us from looking (a database restart, say) kept the others from tending too.
        if now - self._looked_at > TEND_EVERY:
            self._seeing_since = now
        for name in sorted({*rows, *self._tables}):
            try:
                self._attend_to(name, *rows.get(name, (None, False)))
            except UNAVAILABLE:
                raise
            except Exception:
                logger.exception("The schedule '%s' could not be attended to.", name)
        self._tend([row for row, _ in rows.values()])
        slots = [row.next_at for row, _ in rows.values() if row.next_at and row.next_at > now]
        self._looked_at, self._look_at = now, min([now + LOOK_EVERY, *slots])

    def _read(self) -> dict[str, tuple[Schedule, bool]]:
        """Each row, and whether it has a run queued."""
        waiting = ScheduleRun.objects.filter(
            schedule=OuterRef("pk"), status=ScheduleRunStatus.QUEUED
        )
        rows = Schedule.objects.annotate(has_queue=Exists(waiting))
        return {row.name: (row, row.has_queue) for row in rows}

    def _attend_to(self, name: str, seen: Schedule | None, has_queue: bool) -> None:
        seen = seen or Schedule.objects.get_or_create(name=name)[0]
        table = self._tables.get(name)
        is_due = has_queue or (seen.next_at is not None and seen.next_at <= clock.now())
        if not (self._may_take_over(seen) or (is_due and self._agrees_with(seen))):
            return
        if table and is_due:
            runs.open_account(name, table)
        with transaction.atomic():
            locking = Schedule.objects.select_for_update(no_key=True, skip_locked=True)
            if (schedule := locking.filter(pk=seen.pk).first()) is None:
                return  # Whoever holds it fires it, or else our next look does.
            if self._may_take_over(schedule):
                self._take_over(schedule, table)
            if table and is_due and self._agrees_with(schedule):
                runs.fire(schedule, table)

    def _agrees_with(self, schedule: Schedule) -> bool:
        table = self._tables.get(schedule.name)
        return schedule.digest == (table.digest if table else "")

    def _may_take_over(self, schedule: Schedule) -> bool:
        if schedule.loaded_at is None or schedule.loaded_at < self._loaded_at:
            return True
        silent_since = max(schedule.tended_at, self._seeing_since)
        return not self._agrees_with(schedule) and clock.now() - silent_since > SILENCE

    def _take_over(self, schedule: Schedule, table: ScheduleSettings | None) -> None:
        """With the same timing, a slot that came during the restart is still due."""
        timing = (table.cron, table.time_zone) if table else ("", "")
        if timing != (schedule.cron, schedule.time_zone):
            schedule.cron, schedule.time_zone = timing
            _start_afresh(schedule, table)
        schedule.digest = table.digest if table else ""
        schedule.loaded_at, schedule.tended_at = self._loaded_at, clock.now()
        schedule.save()

    def _tend(self, rows: list[Schedule]) -> None:
        now = clock.now()
        for row in rows:
            if self._agrees_with(row) and now - row.tended_at > TEND_EVERY:
                Schedule.objects.filter(pk=row.pk, digest=row.digest).update(tended_at=now)


def _start_afresh(schedule: Schedule, table: ScheduleSettings | None) -> None:
    overdue = schedule.next_at
    if table is None:
        for run in runs.queued(schedule):
            runs.skip(run, Skip.CHANGED)
    elif overdue and overdue <= (now := clock.now()):
        runs.skip(runs.new_run(schedule, table, slot=overdue, until=now), Skip.CHANGED)
    schedule.next_at = None
    if table and schedule.paused_at is None:
        schedule.next_at = runs.first_slot(schedule)
