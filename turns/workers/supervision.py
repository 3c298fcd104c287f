"""The watchdog's hold on its cluster's processes."""

import logging
import multiprocessing
import os
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

import psutil
from django.conf import settings
from django.db import connections

from turns.engine.processes import is_known_dead, process_name
from turns.workers.cluster import Cluster

logger = logging.getLogger(__name__)

SHORT_HANDED_SECONDS = 10


class Supervisor:
    def __init__(self) -> None:
        self._sentinel: BaseProcess | None = None
        self._workers: dict[str, psutil.Process] = {}  # Orphans stay, until they have drained.
        self._last_full = time.monotonic()
        self._frozen_since: dict[str, float] = {}
        self.restarts = 0

    @property
    def workers(self) -> set[str]:
        return set(self._workers)

    def keep_running(self) -> None:
        """Start the cluster, and start another if it dies or stops replacing its workers."""
        self._kill_the_frozen()
        if self._count_workers() >= settings.WORKERS.processes:
            self._last_full = time.monotonic()
        is_stalled = time.monotonic() - self._last_full > SHORT_HANDED_SECONDS
        if self._sentinel and self._sentinel.is_alive() and not is_stalled:
            return
        if self._sentinel:
            logger.warning("The cluster %s. Starting another.", "stalled" if is_stalled else "died")
            self._end_sentinel()
            self.restarts += 1
        connections.close_all()  # A child must never share our connection.
        fork = multiprocessing.get_context("fork")
        self._sentinel = fork.Process(target=_run_cluster, args=[os.getpid()], name="sentinel")
        self._sentinel.start()
        self._last_full = time.monotonic()

    def kill(self, worker: str) -> None:
        """Kill the process if it is one of ours, and give it a moment to be gone."""
        if process := self._workers.get(worker):
            logger.warning("Worker %s fell silent. Killing it.", process.pid)
            with suppress(psutil.Error):
                process.kill()
            _wait_until(lambda: is_known_dead(worker), 1)

    def replace(self, workers: set[str], *, spare: Callable[[], set[str]]) -> None:
        """Freeze them first, so that none begins a step between our last look and its death."""
        processes = {name: self._workers[name] for name in workers}
        for process in processes.values():
            with suppress(psutil.Error):
                process.suspend()
        spared = workers
        try:
            spared = spare()
        finally:
            for name, process in processes.items():
                with suppress(psutil.Error):
                    process.resume() if name in spared else process.kill()
        self.restarts += 1

    def stop(self, *, is_impatient: Callable[[], bool]) -> None:
        """Let running steps finish for a while, then kill what is left."""
        self._count_workers()
        self._end_sentinel()
        _wait_until(
            lambda: is_impatient() or all(map(is_known_dead, self._workers)),
            settings.WORKERS.drain_seconds,
        )
        for process in self._workers.values():
            with suppress(psutil.Error):
                process.kill()
        _wait_until(lambda: all(map(is_known_dead, self._workers)), 2)

    def _kill_the_frozen(self) -> None:
        """This needs no database, whose lock the frozen worker may be holding."""
        now = time.monotonic()
        frozen = [name for name, process in self._workers.items() if _is_frozen(process)]
        self._frozen_since = {name: self._frozen_since.get(name, now) for name in frozen}
        for name, since in self._frozen_since.items():
            if now - since > settings.WORKERS.lease_seconds:
                self.kill(name)

    def _count_workers(self) -> int:
        """Note the sentinel's living children, forget the dead, and return how many it has."""
        living = {name: each for name, each in self._workers.items() if not is_known_dead(name)}
        self._workers = living
        if self._sentinel is None:
            return 0
        with suppress(psutil.Error):
            count = sum(each.ppid() == self._sentinel.pid for each in living.values())
            if count >= settings.WORKERS.processes:
                return count  # Spare ourselves a walk over every process on the machine.
            children = psutil.Process(self._sentinel.pid).children()
            found = {process_name(child.pid): child for child in children}
            self._workers |= found
            return sum(not is_known_dead(name) for name in found)
        return 0

    def _end_sentinel(self) -> None:
        if self._sentinel:
            self._sentinel.kill()
            self._sentinel.join()


def _is_frozen(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _run_cluster(watchdog: int) -> None:
    Cluster(watchdog).start()


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
