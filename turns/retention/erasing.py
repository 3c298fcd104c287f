"""Erasure, in two parts.

One transaction checks what blocks it, stores the order and closes the sessions. It blanks nothing.
Then small transactions blank the content, and each first looks for a hold. They derive what is
left to do from the rows, so any process can go on after a crash.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, User
from tools.base import clock
from tools.base.errors import Conflict, NotFound
from turns.actions.texts import clean_reason
from turns.models import SessionContext, SessionWorkspace
from turns.models.retention import Erasure, RetentionLock
from turns.models.workspace import ClosingCause, WorkspaceQuerySet
from turns.retention.blockers import Blocker, blockers_of
from turns.retention.copies import blank_a_batch, drop_copies
from turns.retention.extent import Extent
from turns.retention.inventory import Count, inventory_of
from turns.retention.lookups import find_session, require_every_team
from turns.retention.objects import awaits_the_store
from turns.retention.planning import call_a_round, call_rounds_for
from turns.retention.wiping import wipe_some

STEPS_AT_ONCE = 4
"""Before the answer, which is enough for most. A worker does the rest."""


@dataclass(frozen=True)
class Preview:
    extent: Extent
    counts: list[Count]
    blockers: list[Blocker]

    @property
    def turns(self) -> int:
        return next((each.count for each in self.counts if each.kind == "turns"), 0)


def session_extent(session_id: UUID, actor: User | None) -> Extent:
    return Extent(session=find_session(session_id, actor))


def person_extent(person_id: int, actor: User | None) -> Extent:
    require_every_team(actor)
    if (person := User.objects.filter(pk=person_id).first()) is None:
        raise NotFound(_("There is no such person."))
    return Extent(person=person)


def preview(extent: Extent) -> Preview:
    return Preview(extent, inventory_of(extent), list(blockers_of(extent)))


def erase_session(
    session_id: UUID, *, actor: User | None, reason: str, seen_turns: int | None = None
) -> Erasure:
    """With `seen_turns`, only if it has no more turns than the actor was shown."""
    return erase(session_extent(session_id, actor), actor, reason, seen_turns)


def erase_person(
    person_id: int, *, actor: User | None, reason: str, seen_turns: int | None = None
) -> Erasure:
    """Their account stays, and so does what they wrote in sessions where they asked nothing."""
    return erase(person_extent(person_id, actor), actor, reason, seen_turns)


def erase(extent: Extent, actor: User | None, reason: str, seen_turns: int | None) -> Erasure:
    """The caller has checked that the actor may erase this extent."""
    reason = clean_reason(reason, missing=_("Say why, for the record."))
    with transaction.atomic():
        extent, locked = lock(extent)
        found = preview(extent)
        if found.blockers:
            message = " ".join(each.message for each in found.blockers)
            raise Conflict(message, code=found.blockers[0].code)
        if not found.counts:
            raise Conflict(_("There is nothing left to erase."), code="nothing_to_erase")
        if seen_turns is not None and found.turns > seen_turns:
            message = _("There are more turns than you were shown. Look at what goes again.")
            raise Conflict(message, code="erasure_grew")
        call_a_round()
        erasure = order(extent, locked, actor=actor, reason=reason)
    list(islice(steps_of(erasure), STEPS_AT_ONCE))
    erasure.refresh_from_db()
    return erasure


def lock(extent: Extent) -> tuple[Extent, list[UUID]]:
    """The extent as it is under the locks, and its sessions. No hold, turn or replay can join."""
    RetentionLock.take()
    locked: list[UUID] = []
    while True:
        extent = extent.afresh()
        rows = extent.sessions.order_by("pk").select_for_update(of=["self"], no_key=True)
        sessions = rows.values_list("pk", flat=True)
        # Roots first. Tasks under a running turn are its worker's to lock, and block anyway.
        tasks = sessions.filter(root__isnull=False, root__current_turn=None)
        if (found := [*sessions.filter(root=None), *tasks]) == locked:
            return extent, locked
        locked = found


def order(
    extent: Extent, locked: list[UUID], *, actor: User | None = None, reason: str = ""
) -> Erasure:
    """The caller has locked the extent, and found that nothing blocks it."""
    erasure = Erasure(
        session=extent.session,
        person=extent.person,
        is_expiry=extent.is_expiry,
        actor=actor,
        reason=reason,
    )
    erasure.entry = record_change(
        Change.PERSON_ERASED if extent.person else Change.SESSION_ERASED,
        erasure.subject,
        actor=actor,
        erasure=str(erasure.pk),
        cause="lifetime" if extent.is_expiry else "request",
        turns=extent.open_turns.count(),
    ).seq
    erasure.save(force_insert=True)
    for start in range(0, len(locked), 500):
        sessions = SessionContext.objects.filter(pk__in=locked[start : start + 500], erased_at=None)
        sessions.update(erased_at=erasure.created_at, erasure_id=erasure.pk)
    if _workspaces_of(erasure).close(ClosingCause.ERASURE):
        call_rounds_for(_workspaces_of(erasure))
    return erasure


def _workspaces_of(erasure: Erasure) -> WorkspaceQuerySet:
    return SessionWorkspace.objects.filter(session__erasure_id=erasure.pk)


def steps_of(erasure: Erasure) -> Iterator[None]:
    """Yield after each transaction. It ends when all is done, or it must wait."""
    extent = Extent.of(erasure)
    while _step(erasure, extent):
        yield


@transaction.atomic
def _step(erasure: Erasure, extent: Extent) -> bool:
    RetentionLock.take()
    unfinished = Erasure.objects.unfinished().filter(pk=erasure.pk)
    if not unfinished.exists() or extent.holds.exists():
        return False
    if not (wipe_some(erasure) or blank_a_batch(extent)):
        drop_copies(extent)
        if _workspaces_of(erasure).filter(removed_at=None).exists():
            return False  # A round destroys those, outside any transaction, and calls the next.
        if awaits_the_store(erasure):
            return False  # And so with what the artifact store still has.
        unfinished.update(finished_at=clock.now())
    return True
