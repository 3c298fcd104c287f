"""Finding the chains that have moved, and having them signed. No step waits for any of this."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from uuid import UUID

from django.db.models import QuerySet

from approvals.audit import anchor, checkpoints
from approvals.audit.chain import Link
from approvals.audit.faults import Fault
from approvals.models import TrailEntry, TrailHead
from approvals.models.trail import TRAIL
from turns.models import AgentEvent

logger = logging.getLogger(__name__)

PAGE = 1000
EVERY_SECONDS = 2
SETTLE_SECONDS = 60
"""Transactions can commit out of the order of their ids, so each id gets a second look."""


def links_after(chain: str, seq: int) -> Iterator[tuple[Link, str]]:
    """A page at a time, as a chain can be of any length."""
    rows: QuerySet[TrailEntry] | QuerySet[AgentEvent] = (
        TrailEntry.objects.all() if chain == TRAIL else AgentEvent.objects.filter(turn=UUID(chain))
    )
    fields = ("seq", "type", "at", "actor", "data_text", "previous_hash", "hash")
    while True:
        page = list(rows.filter(seq__gt=seq).order_by("seq").values_list(*fields)[:PAGE])
        yield from ((Link(chain, *row[:-1]), row[-1]) for row in page)
        if len(page) < PAGE:
            return
        seq = page[-1][0]


def sign_all(*, from_start: bool = False) -> list[Fault]:
    """Sign all that has moved, and return what stood in the way."""
    refused = {str(each): each for each in checkpoints.sign([TRAIL], links_after).refused}
    cursor, last = 0 if from_start else _bookmark(), AgentEvent.objects.order_by("pk").last()
    while last and cursor < last.pk:
        chains, cursor = _moved(cursor, last.pk)
        refused |= {str(each): each for each in checkpoints.sign(chains, links_after).refused}
    return list(refused.values())


class Signer:
    """Follows new events for the watchdog, a bounded amount in each round."""

    def __init__(self) -> None:
        self._due = 0.0
        self._seen = self._settled = -1
        self._sightings: deque[tuple[float, int]] = deque()
        self._trail_hash: str | None = None
        self._complaints: deque[str] = deque(maxlen=1000)

    def sign_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + EVERY_SECONDS
            self.sign()

    def sign(self) -> None:
        try:
            faults = self._sign()
        except Fault as fault:
            faults = [fault]
        for complaint in map(str, faults):
            if complaint not in self._complaints:
                self._complaints.append(complaint)
                logger.error("Refusing to sign the audit record. %s", complaint)

    def _sign(self) -> list[Fault]:
        if self._seen < 0:
            self._seen = self._settled = _bookmark()
        now = time.monotonic()
        chains, seen = _moved(self._seen)
        again, settled = _moved(self._settled, self._settled_by(now))
        trail_hash = TrailHead.objects.values_list("last_hash", flat=True).first()
        chains |= again | ({TRAIL} if trail_hash != self._trail_hash else set())
        faults = checkpoints.sign(chains, links_after, cursor=settled).refused if chains else []
        if seen - self._seen >= PAGE:  # There is a backlog.
            self._due = now
        if seen > self._seen:
            self._sightings.append((now, seen))
        self._seen, self._settled, self._trail_hash = seen, settled, trail_hash
        return faults

    def _settled_by(self, now: float) -> int:
        """The id up to which a second look is due, one page at a time."""
        while self._sightings and self._sightings[0][1] <= self._settled:
            self._sightings.popleft()
        due = self._settled
        for at, seen in self._sightings:
            if now - at < SETTLE_SECONDS or due - self._settled >= PAGE:
                break
            due = seen
        return due


def _bookmark() -> int:
    """The id of the event up to which all have had their second look."""
    checkpoint = checkpoints.newest(anchor.read())
    return int(checkpoint.statement["cursor"]) if checkpoint else 0


def _moved(after: int, through: int | None = None) -> tuple[set[str], int]:
    """The chains in the next page of events, and the id at which that page ends."""
    if through == after:
        return set(), after
    events = AgentEvent.objects.filter(pk__gt=after).order_by("pk")
    events = events if through is None else events.filter(pk__lte=through)
    rows = list(events.values_list("pk", "turn")[:PAGE])
    return {str(turn) for _, turn in rows}, rows[-1][0] if rows else through or after
