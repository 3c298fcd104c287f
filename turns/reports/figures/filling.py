"""Bringing readings and tallies up to date, one bounded round at a time.

A round works everything out with no lock, then stores it in one transaction, and only if no other
round has been stored since it began. So a crash or a second machine can count nothing twice.
"""

import logging
import time
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import F

from turns.models import AgentTurn
from turns.models.figures import FigureBookmark, Reading, ReadTurn, Tally
from turns.reports.figures.backlog import Backlog, next_backlog
from turns.reports.figures.growth import growth_of
from turns.reports.figures.history import History, histories
from turns.reports.figures.measures import Entry, Measure
from turns.reports.figures.readings import readings_of
from turns.reports.figures.tallies import retally

logger = logging.getLogger(__name__)

REST_SECONDS = 2
BUSY_TURNS = 50


class Filler:
    """Paces the rounds in a loop that has other work: it rests unless there is a backlog."""

    def __init__(self) -> None:
        self._due = time.monotonic() + REST_SECONDS

    def fill_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + REST_SECONDS
            if catch_up() >= BUSY_TURNS:
                self._due = 0


def catch_up() -> int:
    """Fill one round. Return how many turns it brought up to date, which is 0 once none is left."""
    bookmark, _ = FigureBookmark.objects.get_or_create(pk=1)
    backlog = next_backlog(bookmark)
    if not backlog.turns and backlog.gaps == bookmark.gaps:
        return 0
    turns = histories(backlog.unread)
    sessions = {turn.session_id for turn in turns if turn.input_tokens}
    wanted = {entry for turn in turns for entry in _readable(turn)} | set(growth_of(sessions))
    stored = _stored(backlog.unread, sessions)
    gone, new = stored.keys() - wanted, wanted - stored.keys()
    tallies = retally(gone, new)
    with transaction.atomic():
        if _move_on(bookmark, backlog):
            Reading.objects.filter(pk__in=[stored[entry] for entry in gone]).delete()
            _store(new, tallies, backlog)
    return len(backlog.turns)


@transaction.atomic
def start_over() -> None:
    """Forget every figure. The rounds that follow make them again from the records."""
    FigureBookmark.objects.update(round=F("round") + 1, last_event=0, gaps=[])
    for model in (Reading, Tally, ReadTurn):
        model.objects.all().delete()


def _readable(turn: History) -> list[Entry]:
    try:
        return readings_of(turn)
    except (LookupError, TypeError, ValueError):  # One damaged turn must not hold up the rest.
        logger.exception("The figures leave out turn %s. Run `agentops verify`.", turn.turn_id)
        return []


def _stored(turn_ids: Collection[UUID], session_ids: Collection[UUID]) -> dict[Entry, int]:
    of_sessions = AgentTurn.objects.filter(session__in=session_ids).values("pk")
    own = Reading.objects.filter(turn__in=turn_ids).exclude(measure=Measure.GROWTH)
    shared = Reading.objects.filter(turn__in=of_sessions, measure=Measure.GROWTH, seq=0)
    return {
        Entry(*fields): pk
        for readings in (own, shared)
        for pk, *fields in readings.values_list("pk", *Entry._fields)
    }


def _move_on(bookmark: FigureBookmark, backlog: Backlog) -> bool:
    """False if another round came first. It never waits for one, as the watchdog must not."""
    unmoved = FigureBookmark.objects.filter(pk=bookmark.pk, round=bookmark.round)
    if not unmoved.select_for_update(skip_locked=True).first():
        return False
    unmoved.update(round=bookmark.round + 1, last_event=backlog.last_event, gaps=backlog.gaps)
    return True


def _store(entries: Collection[Entry], tallies: list[Tally], backlog: Backlog) -> None:
    Reading.objects.bulk_create(Reading(**entry._asdict()) for entry in entries)
    Tally.objects.bulk_create(
        tallies,
        update_conflicts=True,
        unique_fields=["length", "start", "agent"],
        update_fields=["sums_text"],
    )
    ReadTurn.objects.bulk_create(
        (ReadTurn(turn_id=turn_id, seq=seq) for turn_id, seq in backlog.unread.items()),
        update_conflicts=True,
        unique_fields=["turn"],
        update_fields=["seq"],
    )
