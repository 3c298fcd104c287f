"""The faults. Each one is counted only once it has really struck."""

import os
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil

from agentops.testing import Point, wait_until

LEASE_SECONDS = 2
# Where a fault matters most. They take turns with kills that come at no particular moment.
WRITE_POINTS = [each for each in Point if each.startswith("write")]


class Havoc:
    def __init__(self, stack, postgres, dice):
        self.stack, self.postgres, self.dice = stack, postgres, dice
        self.clusters = [stack.start_worker(), stack.start_worker()]
        self.web = stack.start_web()
        self.done = Counter()

    def kill(self):
        """Return whether anything was killed."""
        luck = self.dice.random()
        if self.done.total() % 3 == 0:
            return self._kill_at(Point.WRITE_RETURNED)
        if luck < 0.45:
            return self._kill_at(self.dice.choice([*Point, *WRITE_POINTS]))
        if luck < 0.49:
            self.stack.kill(self.web)
            self.web = self.stack.start_web()
            return self._count("kills of the web process")
        if luck < 0.54:
            self.stack.kill(self.clusters.pop(0))
            self.clusters.append(self.stack.start_worker())
            return self._count("kills of a whole cluster")
        with suppress(psutil.Error, IndexError):
            sentinel = self.dice.choice(
                psutil.Process(self.dice.choice(self.clusters).pid).children()
            )
            is_sentinel = luck < 0.62
            (sentinel if is_sentinel else self.dice.choice(sentinel.children())).kill()
            return self._count("kills of a sentinel" if is_sentinel else "kills of any worker")
        return False

    def freeze(self):
        """A whole cluster stops in the middle of a write, and thaws after its lease has gone."""
        point = self.dice.choice([Point.WRITE_INTENDED, Point.WRITE_RETURNED])
        if not (victim := self._strike(point, signal.SIGSTOP)):
            return False
        with suppress(ProcessLookupError):
            group = os.getpgid(victim)
            os.killpg(group, signal.SIGSTOP)
            time.sleep(LEASE_SECONDS * 3)
            os.killpg(group, signal.SIGCONT)
            time.sleep(LEASE_SECONDS)  # Let it do its worst before the next fault can kill it.
            return self._count("freezes")
        return False

    def restart(self):
        self.postgres.stop()
        time.sleep(self.dice.uniform(0, LEASE_SECONDS * 1.5))
        self.postgres.start()
        return self._count("database restarts")

    def _kill_at(self, point):
        return bool(self._strike(point, signal.SIGKILL)) and self._count("kills at a fault point")

    def _strike(self, point, number):
        faults, deadline = self.stack.faults, time.monotonic() + 2
        faults.arm(point, number)
        while not faults.victim(point) and time.monotonic() < deadline:
            time.sleep(0.02)
        return None if faults.disarm(point) else wait_until(lambda: faults.victim(point))

    def _count(self, fault):
        self.done[fault] += 1
        return True
