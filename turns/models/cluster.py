from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

HEARTBEAT_SECONDS = 2
SILENT_SECONDS = 15


class ClusterQuerySet(models.QuerySet["WorkerCluster"]):
    def alive(self) -> Self:
        return self.filter(_is_alive())

    def with_liveness(self) -> Self:
        """Adds `is_alive`."""
        return self.annotate(is_alive=_is_alive())


def _is_alive() -> Q:
    return Q(stopped_at=None, seen_at__gt=Now() - timedelta(seconds=SILENT_SECONDS))


class WorkerCluster(models.Model):
    """One `agentops worker`, as its watchdog last reported it. Times are the database's."""

    name = models.CharField(primary_key=True, max_length=200)
    host = models.CharField(max_length=100)
    pid = models.PositiveIntegerField()
    state_version = models.PositiveSmallIntegerField()
    processes = models.PositiveIntegerField(help_text="Workers that are alive.")
    busy = models.PositiveIntegerField(help_text="Workers that hold a turn or a job.")
    restarts = models.PositiveIntegerField(default=0, help_text="Of a dead or stalled cluster.")
    oldest_due_at = models.DateTimeField(
        null=True, blank=True, help_text="Of the turns that wait for a worker, and that it can run."
    )
    started_at = models.DateTimeField(db_default=Now())
    seen_at = models.DateTimeField()
    stopped_at = models.DateTimeField(null=True, blank=True)

    objects = ClusterQuerySet.as_manager()

    class Meta:
        ordering = ["-started_at"]

    def __str__(self) -> str:
        return f"{self.host}, process {self.pid}"
