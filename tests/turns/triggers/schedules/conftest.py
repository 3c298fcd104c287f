from datetime import UTC, datetime, timedelta

import pytest

from tests.support.people import UserFactory
from tools.base import clock
from turns.models.schedule import ScheduleRun
from turns.triggers.schedules.scheduler import Scheduler
from turns.triggers.schedules.settings import ScheduleSettings

NIGHTLY = {"agent": "refund", "cron": "30 2 * * *", "input": {"order_id": "7", "amount": "40"}}


class Site:
    """Machines that share a database and a clock, which stands at noon on 1 March 2027."""

    def __init__(self, settings):
        self.settings, self.now = settings, datetime(2027, 3, 1, 12, tzinfo=UTC)

    def configure(self, **tables):
        self.settings.SCHEDULES = {
            name: ScheduleSettings(**NIGHTLY | table) for name, table in tables.items()
        }

    def start(self, **tables):
        """A worker starts with these tables, each given by how it differs from NIGHTLY."""
        self.configure(**tables)
        self.now += timedelta(seconds=1)
        scheduler = Scheduler()
        scheduler.fire_if_due()
        return scheduler

    def at(self, time, *schedulers):
        self.now = datetime.fromisoformat(f"2027-{time}+00:00")
        self.after(*schedulers)

    def after(self, *schedulers, **time):
        self.now += timedelta(**time)
        for each in schedulers:
            each.fire_if_due()

    def runs(self, name="nightly"):
        return list(ScheduleRun.objects.filter(schedule__name=name).order_by("pk"))

    def history(self, name="nightly"):
        return [
            f"{f'{run.slot:%m-%d %H:%M}' if run.slot else run.actor} {run.code or run.status}"
            for run in self.runs(name)
        ]


@pytest.fixture
def site(engine, settings, monkeypatch):
    made = Site(settings)
    monkeypatch.setattr(clock, "source", lambda: made.now)
    return made


@pytest.fixture
def otto(db):
    return UserFactory(username="otto", holds=["operator", "staff", "reviewer"])
