"""When the one routine job of retention runs."""

import time

from django.conf import settings

from tools.base import clock
from turns.jobs.queue import enqueue_in_lane
from turns.models import BackgroundJob, JobStatus
from turns.models.memory import Memory
from turns.models.retention import Erasure
from turns.models.webhook import WebhookDelivery
from turns.workspaces.lifetime import is_any_due

LANE = "retention"
EVERY_SECONDS = 600


def call_a_round() -> None:
    # Not translated: it is stored.
    enqueue_in_lane(LANE, "Expire and erase", "turns.retention.rounds.go_round", clock.now())


class Sweeper:
    """For the watchdog. It calls a round at its start and now and then, if one may find work."""

    def __init__(self) -> None:
        self._due = 0.0

    def sweep_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + EVERY_SECONDS
            waiting = BackgroundJob.objects.filter(lane=LANE, status=JobStatus.QUEUED)
            if _may_have_work() and not waiting.exists():
                call_a_round()


def _may_have_work() -> bool:
    lifetimes = settings.RETENTION
    return (
        bool(lifetimes.artifact_days or lifetimes.session_days)
        or Memory.objects.expired().exists()
        or WebhookDelivery.objects.expired().exists()
        or Erasure.objects.unfinished().exists()
        or is_any_due()
    )
