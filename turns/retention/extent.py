"""All that one erasure reaches."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from approvals.models import User
from turns.models import AgentTurn, SessionContext, Upload
from turns.models.batch import PENDING, Batch, BatchRow
from turns.models.evaluation import EvalCase, EvalResult
from turns.models.memory import Memory
from turns.models.retention import Erasure, HoldQuerySet, LegalHold


@dataclass
class Extent:
    session: SessionContext | None = None
    person: User | None = None
    is_expiry: bool = False
    ordered_at: datetime | None = None
    """Once it is ordered, it spares what the person has begun since."""

    @classmethod
    def of(cls, erasure: Erasure) -> Self:
        return cls(erasure.session, erasure.person, erasure.is_expiry, erasure.created_at)

    def afresh(self) -> Self:
        return replace(self)

    @property
    def name(self) -> str:
        return self.session.reference if self.session else str(self.person)

    @cached_property
    def sessions(self) -> QuerySet[SessionContext]:
        """Its own, their tasks', and those of every replay that holds a copy, at any remove."""
        own = Q(pk__in=self.session.family) if self.session else self._asked_in()
        every = SessionContext.objects.all()
        every = every.exclude(erased_at=None) if self.ordered_at else every
        copies: set[UUID] = set()
        while True:
            found = every.filter(own | Q(pk__in=list(copies)) | Q(root__in=list(copies)))
            if not (more := _replays_of(found) - copies):
                return found
            copies |= more

    @property
    def turns(self) -> QuerySet[AgentTurn]:
        return AgentTurn.objects.filter(session__in=self.sessions)

    @property
    def open_turns(self) -> QuerySet[AgentTurn]:
        """Those that no erasure has reached yet."""
        return self.turns.filter(session__erased_at=None)

    @property
    def cases(self) -> QuerySet[EvalCase]:
        return EvalCase.objects.filter(source_turn__in=self.turns)

    @property
    def results(self) -> QuerySet[EvalResult]:
        """Their findings quote the replays that they judged."""
        return EvalResult.objects.filter(replay__in=self.turns)

    @property
    def memories(self) -> QuerySet[Memory]:
        """A memory is meant to outlast its session, and has a lifetime of its own."""
        if self.is_expiry:
            return Memory.objects.none()
        theirs = self._theirs("user") | self._theirs("author", since="written_at")
        return Memory.objects.filter(Q(source_turn__in=self.turns) | theirs)

    @property
    def uploads(self) -> QuerySet[Upload]:
        return Upload.objects.filter(self._theirs("owner"))

    @property
    def batches(self) -> QuerySet[Batch]:
        """Those that go whole: the person's own, and any whose last turn this erases."""
        rows = BatchRow.objects.filter(batch=OuterRef("pk"))
        elsewhere = rows.filter(turn__isnull=False, turn__session__erased_at=None)
        goes_on = Exists(elsewhere.exclude(turn__in=self.turns)) | Exists(
            rows.filter(state__in=PENDING)
        )
        spent = Q(pk__in=self.batch_rows.values("batch")) & ~goes_on
        drafts = self._theirs("owner") & Q(started_at=None)
        theirs = drafts | self._theirs("owner", since="started_at")
        return Batch.objects.filter(spent | theirs).exclude(file_digest="")

    @property
    def batch_rows(self) -> QuerySet[BatchRow]:
        return BatchRow.objects.filter(turn__in=self.turns).exclude(input_text="")

    @property
    def holds(self) -> HoldQuerySet:
        """Those in force on any part of it."""
        in_force = LegalHold.objects.in_force()
        if not in_force.exists():
            return in_force.none()
        of_memories = self.memories
        source = Coalesce("source_turn__session__root", "source_turn__session")
        sources = of_memories.values(its=source)  # A person's memory may stem from another's turn.
        families = SessionContext.objects.filter(
            Q(pk__in=self.sessions) | Q(pk__in=sources) | Q(root__in=sources)
        )
        return in_force.filter(
            Q(pk__in=in_force.on_sessions(families))
            | Q(person__in=of_memories.values("user"))
            | Q(person__in=of_memories.values("author"))
            | Q(person__in=[self.person.pk] if self.person else [])
        )

    def _asked_in(self) -> Q:
        """Also as a guest. Later prompts repeat their words, so such a session goes whole."""
        as_guest = AgentTurn.objects.filter(requester=self.person, parent=None).exclude(
            session__owner=self.person
        )
        # Read apart. They are few, and with a subquery in an OR every session is scanned.
        asked = list(as_guest.order_by().values_list("session", flat=True).distinct())
        return Q(owner=self.person) | Q(pk__in=asked) | Q(root__in=asked)

    def _theirs(self, field: str, *, since: str = "created_at") -> Q:
        if self.person is None:
            return Q(pk__in=[])
        before: dict[str, Any] = {f"{since}__lte": self.ordered_at} if self.ordered_at else {}
        return Q(**{field: self.person}, **before)


def _replays_of(sessions: QuerySet[SessionContext]) -> set[UUID]:
    forks = AgentTurn.objects.filter(replay__source__session__in=sessions)
    judged = EvalResult.objects.filter(case__source_turn__session__in=sessions).exclude(replay=None)
    return {
        *forks.values_list("session", flat=True),
        *judged.values_list("replay__session", flat=True),
    }
