"""The only way in which a worker writes: under the turn's lock, and only while it has the lease."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet

from tools.base.database import UNAVAILABLE, reconnect
from turns.engine.interrupts import LeaseLost
from turns.engine.leases import lease_end, lease_seconds
from turns.engine.locks import STATE_FIELDS, lock_session, lockable_turns, save_turn
from turns.models import AgentPlanItem, AgentTurn, TurnStatus

logger = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 0.25
LOOK_SECONDS = 0.5


class Journal:
    """A claimed turn and its items, kept in memory and refreshed in place when others write."""

    def __init__(self, turn: AgentTurn) -> None:
        self.turn = turn
        self.items: list[AgentPlanItem] = []
        self.others_wrote = False
        self._epoch = turn.lease_epoch
        self._is_outdated = True
        self._renewed = self._looked = time.monotonic()

    def write(self, change: Callable[[], T], *, with_session: bool = False) -> T:
        """Make `change` one transaction on fresh rows, and keep at it until stored or fenced."""
        unconfirmed: tuple[str, T] | None = None
        while True:
            try:
                with transaction.atomic():
                    self._lock(with_session)
                    # A commit can succeed although its answer was lost with the connection.
                    if unconfirmed and self.turn.events.filter(hash=unconfirmed[0]).exists():
                        return unconfirmed[1]
                    self._is_outdated, seq = True, self.turn.last_seq
                    result = change()
                    self._save()
                    if self.turn.last_seq != seq:
                        unconfirmed = (self.turn.last_hash, result)
                self._is_outdated = False
                return result
            except UNAVAILABLE as error:
                self.wait_out(error)

    def wait_out(self, error: Exception) -> None:
        logger.warning("Turn %s waits for the database: %s", self.turn.pk, error)
        self._is_outdated = True
        reconnect()
        time.sleep(RETRY_SECONDS)

    def catch_up(self) -> None:
        """Call before planning from the top. `others_wrote` then tells if the plan is outdated."""
        if self._is_outdated:
            self._refresh(AgentTurn.objects.all())
        self.others_wrote = False

    def add(self, **fields: Any) -> AgentPlanItem:
        """Append an item. Call it inside `write`."""
        item = AgentPlanItem(turn=self.turn, ordinal=len(self.items) + 1, **fields)
        item.pk = item.derived_id  # So that a key seen in another system leads straight here.
        item.save(force_insert=True)
        self.items.append(item)
        return item

    def heartbeat(self) -> bool:
        """Keep the lease during a long call. Return whether that call should stop."""
        if time.monotonic() - self._looked < min(LOOK_SECONDS, lease_seconds() / 6):
            return False
        self._looked = time.monotonic()
        try:
            if self._looked - self._renewed > lease_seconds() / 4:
                self.held().update(lease_expires_at=lease_end())
                self._renewed = self._looked
            return not self.held().filter(cancel_requested_at=None).exists()
        except UNAVAILABLE:
            reconnect()
            return False

    def confirm_lease(self) -> None:
        """Raise LeaseLost if this process slept through its lease, as a frozen one does."""
        if time.monotonic() - self._renewed > lease_seconds() / 2:
            self.write(lambda: None)

    def held(self) -> QuerySet[AgentTurn]:
        """The turn's row for as long as the lease is ours, and then nothing."""
        turns = AgentTurn.objects.filter(pk=self.turn.pk)
        return turns.filter(lease_epoch=self._epoch, status=TurnStatus.RUNNING)

    def _lock(self, with_session: bool) -> None:
        if with_session:
            lock_session(self.turn.session_id)
        self._refresh(lockable_turns())

    def _refresh(self, turns: QuerySet[AgentTurn]) -> None:
        known_seq = self.turn.last_seq
        self.turn.refresh_from_db(fields=STATE_FIELDS, from_queryset=turns)
        if self.turn.lease_epoch != self._epoch or self.turn.status != TurnStatus.RUNNING:
            raise LeaseLost
        if self._is_outdated or self.turn.last_seq != known_seq:
            self._is_outdated = self.others_wrote = True
            self._reload_items()
            self._is_outdated = False

    def _reload_items(self) -> None:
        stored = list(self.turn.items.select_related("request__grant", "grant__request"))
        for known, fresh in zip(self.items, stored, strict=False):
            vars(known).update(vars(fresh))  # In place, as planners hold on to their items.
        self.items[:] = [*self.items[: len(stored)], *stored[len(self.items) :]]

    def _save(self) -> None:
        if self.turn.status == TurnStatus.RUNNING:
            self.turn.lease_expires_at = lease_end()
            self._renewed = self._looked = time.monotonic()
        save_turn(self.turn)
