import uuid
from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from approvals.models import Role, User
from approvals.people.teams import in_teams_of
from tools.base import clock
from turns.models.event import AgentEvent, Event
from turns.models.memory import Memory
from turns.models.session import SessionContext
from turns.models.turn import AgentTurn

ONE_SUBJECT = Q(session=None, person__isnull=False) | Q(session__isnull=False, person=None)


class RetentionLock(models.Model):
    """One row. Whatever places a hold or blanks content locks it first, so the two take turns."""

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="retention_one_lock")]

    def __str__(self) -> str:
        return "Retention lock"

    @classmethod
    def take(cls) -> None:
        cls.objects.select_for_update().get_or_create(id=1)


class Order(models.Model):
    """About one session with its tasks, or about one person."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    session = models.ForeignKey(
        SessionContext, models.PROTECT, null=True, blank=True, related_name="+"
    )
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    reason = models.TextField(blank=True, help_text="It is kept for good.")
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.subject

    @property
    def subject(self) -> str:
        """As the trail names it."""
        return self.person.username if self.person else str(self.session_id)


def _seen_by(user: User) -> Q:
    """People belong to no one team, so every admin sees the orders about them."""
    return in_teams_of(user, "session__agent__team") if user.has_role(Role.ADMIN) else Q(pk=None)


def _acts() -> QuerySet[AgentEvent]:
    return AgentEvent.objects.exclude(type=Event.CONTENT_ERASED)


class HoldQuerySet(models.QuerySet["LegalHold"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(_seen_by(user))

    def in_force(self) -> Self:
        return self.filter(released_at=None)

    def on_sessions(self, families: QuerySet[SessionContext]) -> Self:
        """A hold on a person covers the sessions that they asked or acted in."""
        acted = _acts().filter(actor=OuterRef("person"), turn__session__in=families)
        asked = AgentTurn.objects.filter(session__in=families).values("requester")
        return self.filter(Q(session__in=families) | Q(person__in=asked) | Q(Exists(acted)))

    def held_roots(self) -> QuerySet[SessionContext, Any]:
        """The ids of the sessions that these holds cover, each standing for its tasks too."""
        acted_in = _acts().filter(actor__in=self._people()).values("turn__session")
        named = self.exclude(session=None).values("session")
        asked_in = AgentTurn.objects.filter(requester__in=self._people()).values("session")
        held = Q(pk__in=named) | Q(pk__in=asked_in) | Q(pk__in=acted_in)
        return SessionContext.objects.filter(held).values(held=Coalesce("root", "pk"))

    def held_memories(self) -> QuerySet[Memory]:
        """Those for or by a held person, and those that a held session wrote."""
        source = Coalesce("source_turn__session__root", "source_turn__session")
        people = self._people()
        return Memory.objects.alias(source=source).filter(
            Q(user__in=people) | Q(author__in=people) | Q(source__in=self.held_roots())
        )

    def _people(self) -> QuerySet["LegalHold", Any]:
        return self.exclude(person=None).values("person")


class LegalHold(Order):
    """While it is in force, nothing that it covers expires or is erased."""

    placed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    released_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    released_at = models.DateTimeField(null=True, blank=True)

    objects = HoldQuerySet.as_manager()

    class Meta:
        constraints = [models.CheckConstraint(condition=ONE_SUBJECT, name="hold_has_one_subject")]


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(_seen_by(user))

    def unfinished(self) -> Self:
        return self.filter(finished_at=None)


class Erasure(Order):
    """The order to erase. It is stored before anything is blanked, so a crash only delays it."""

    actor = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", help_text="None: the system."
    )
    is_expiry = models.BooleanField(default=False, help_text="The session outlived its lifetime.")
    entry = models.PositiveBigIntegerField(help_text="The trail entry that records it.")
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = ErasureQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=ONE_SUBJECT, name="erasure_has_one_subject")
        ]
        indexes = [
            models.Index(
                fields=["created_at"], condition=Q(finished_at=None), name="erasure_unfinished"
            )
        ]
