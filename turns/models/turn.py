import json
import uuid
from decimal import Decimal
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import F, OuterRef, Q, Subquery
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from approvals.audit.chain import GENESIS
from approvals.models import Role, User
from approvals.models.user import TEAM_READERS
from approvals.people.teams import in_teams_of
from approvals.requests.visibility import decidable_by
from tools.base import clock
from tools.base.database import AmongFew, ExistsForRow, where_set
from tools.base.errors import Conflict
from tools.base.prepared import prepared
from tools.base.saving import QuicklySaved
from tools.base.states import checked_move, one_of
from turns.models.agent import AgentKind, AgentVersion
from turns.models.brief import Brief
from turns.models.session import SessionContext, SessionMember

STATE_VERSION = 1
"""Of the rows' meaning. No process changes a turn with a higher one. Raise it with a migration."""


class NewerState(Conflict):
    code = "newer_state"

    def __init__(self) -> None:
        super().__init__(
            gettext(
                "A later release has written to this turn, so this process cannot change it. "
                "Try again once the upgrade is finished."
            )
        )


RESTORED = "restored"
"""The error code of a turn that a restore holds. Only a retry or a cancel lets it go."""


class TurnStatus(models.TextChoices):
    CREATED = "created", _("Queued")  # Behind an earlier turn of its session.
    PLANNED = "planned", _("Ready")  # Due, and waiting for a worker.
    RUNNING = "running", _("Running")
    AWAITING_APPROVAL = "awaiting_approval", _("Awaiting approval")
    WAITING = "waiting", _("Waiting")
    NEEDS_OPERATOR = "needs_operator", _("Needs an operator")
    COMPLETED = "completed", _("Completed")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


ENDED = (TurnStatus.COMPLETED, TurnStatus.FAILED, TurnStatus.CANCELLED)
PAUSED = (TurnStatus.AWAITING_APPROVAL, TurnStatus.WAITING, TurnStatus.NEEDS_OPERATOR)
MOVES: dict[str, set[str]] = {
    TurnStatus.CREATED: {TurnStatus.PLANNED, TurnStatus.CANCELLED},
    TurnStatus.PLANNED: {TurnStatus.RUNNING, TurnStatus.CANCELLED},
    TurnStatus.RUNNING: {TurnStatus.PLANNED, *PAUSED, *ENDED},
    **{paused: {TurnStatus.PLANNED, TurnStatus.CANCELLED} for paused in PAUSED},
    TurnStatus.FAILED: {TurnStatus.CREATED},
}


class Outcome(models.TextChoices):
    """What an ended turn achieved, judged by its steps and not by its words."""

    DONE = "done", _("Done")
    PARTLY_DONE = "partly_done", _("Partly done")
    DECLINED = "declined", _("Declined")
    EXPIRED = "expired", _("Expired")
    NOT_DONE = "not_done", _("Not done")
    UNKNOWN = "unknown", _("Outcome unknown")


class Wait(models.TextChoices):
    """What a paused turn waits for."""

    APPROVAL = "approval", _("A reviewer's decision")
    RETRY = "retry", _("Another attempt")
    OPERATOR = "operator", _("An operator")
    EVIDENCE = "evidence", _("Evidence of what happened")
    TIMER = "timer", _("A timer")
    ANSWER = "answer", _("An answer")
    SIGNAL = "signal", _("A signal")
    TASK = "task", _("Its tasks")
    PAUSE = "pause", _("The end of a pause")
    OUTAGE = "outage", _("The end of an outage")
    CAPACITY = "capacity", _("Its turn to call a busy tool")


@prepared
def _any_membership(user_id: int) -> models.QuerySet[SessionMember, tuple[int]]:
    return SessionMember.objects.filter(user=user_id).values_list("pk")[:1]


class TurnQuerySet(models.QuerySet["AgentTurn"]):
    def visible_to(self, user: User) -> Self:
        """Their own, a shared session's, those with a request for them, and those they audit."""
        visible = Q(requester=user) | Q(submitted_by=user) | Q(owner=user)
        if _any_membership(user.pk):  # Most have none, and their query is quicker without.
            for sessions in ("session", "session__task_sessions"):
                shared = SessionMember.objects.of(user).values(sessions)
                visible |= Q(AmongFew(F("session"), Subquery(shared)))
        if user.has_role(Role.REVIEWER):
            visible |= Q(ExistsForRow(decidable_by(user).filter(link__turn=OuterRef("pk"))))
        if user.roles & TEAM_READERS:
            visible |= in_teams_of(user, "version__agent__team")
        return self.filter(visible)

    def audited_by(self, user: User) -> Self:
        """Those whose whole record they may search and export. Operators audit too."""
        if not user.roles & TEAM_READERS:
            return self.none()
        return self.filter(in_teams_of(user, "version__agent__team"))

    def operated_by(self, user: User) -> Self:
        if not user.has_role(Role.OPERATOR):
            return self.none()
        return self.filter(in_teams_of(user, "version__agent__team"))

    def unfinished(self) -> Self:
        return self.filter(ended_at=None)

    def understood(self) -> Self:
        return self.filter(state_version__lte=STATE_VERSION)

    def claimable(self, host: str | None = None) -> Self:
        """Due, in a form that this version of the code understands, and not another host's."""
        is_here = Q(host="") | Q(host=host or settings.WORKERS.host)
        return self.understood().filter(is_here, due_at__isnull=False)

    def most_urgent_first(self) -> Self:
        return self.order_by("rank", "due_at")


class AgentTurn(QuicklySaved):
    """One request to an agent, from submission to its end. This row is the truth about it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    session = models.ForeignKey(
        SessionContext, models.PROTECT, related_name="turns", db_index=False
    )
    version = models.ForeignKey(AgentVersion, models.PROTECT, related_name="turns")
    requester = models.ForeignKey(User, models.PROTECT, related_name="turns", db_index=False)
    submitted_by = models.ForeignKey(
        User,
        models.PROTECT,
        related_name="submitted_turns",
        help_text="The requester, or their proxy.",
    )
    owner = models.ForeignKey(
        User, models.PROTECT, related_name="owned_turns", help_text="Who answers for it."
    )
    message = models.TextField(blank=True)
    input_text = models.TextField(default="{}")
    brief_text = models.TextField(blank=True, help_text="A `Brief`, as JSON.")
    parent = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="children",
        db_index=False,
        help_text="For a task: the turn that started it. It has the id of that turn's step.",
    )
    root = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="descendants",
        db_index=False,
        help_text="For a task: its farthest parent, whose budget it shares.",
    )
    depth = models.PositiveSmallIntegerField(default=0)
    is_replay = models.BooleanField(default=False, help_text="Its tools answer from a record.")
    was_restored = models.BooleanField(
        default=False,
        db_default=False,
        help_text="It may have gone on after a backup, so each of its writes needs a person.",
    )
    idempotency_key = models.CharField(max_length=255, blank=True)
    submission_digest = models.CharField(max_length=64, blank=True)
    is_background = models.BooleanField(
        default=False, help_text="Nobody is waiting at a screen, so it gets a smaller share."
    )
    lane = models.CharField(max_length=48, blank=True, help_text="Whose share of workers it uses.")
    priority = models.CharField(max_length=8, default="normal", help_text="Its agent's.")
    created_at = models.DateTimeField(default=clock.now)

    state_version = models.PositiveSmallIntegerField(default=STATE_VERSION)
    position = models.PositiveIntegerField(help_text="Its place in its session's queue.")
    status = models.CharField(max_length=24, choices=TurnStatus, default=TurnStatus.CREATED)
    waiting_for = models.CharField(max_length=16, choices=Wait, blank=True)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    output_text = models.TextField(blank=True)
    error = models.TextField(blank=True, help_text="Why it failed, stopped or needs an operator.")
    error_code = models.CharField(max_length=64, blank=True)
    error_source = models.CharField(
        max_length=220, blank=True, help_text="tool:NAME, provider:NAME or agent:NAME"
    )
    held_by = models.CharField(
        max_length=220, blank=True, help_text="The pause, service or budget that it queues for."
    )
    forgiven_through = models.PositiveIntegerField(
        default=0, help_text="Failures up to this item no longer count as repeats."
    )
    failed_ordinal = models.PositiveIntegerField(
        null=True, blank=True, help_text="The item whose failure ended it, which a retry reopens."
    )
    is_unreported = models.BooleanField(
        default=False, help_text="It is a task, and its parent has yet to learn how it ended."
    )
    cancel_requested_at = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    updated_at = models.DateTimeField(default=clock.now)

    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(
        max_digits=15,
        decimal_places=8,
        null=True,
        blank=True,
        default=Decimal(0),
        help_text="In US dollars. None once any call had no known price.",
    )

    deadline = models.DateTimeField()
    step_limit = models.PositiveIntegerField()
    token_limit = models.PositiveBigIntegerField()
    cost_limit = models.DecimalField(max_digits=15, decimal_places=8)

    due_at = models.DateTimeField(null=True, blank=True, help_text="Since when it wants a worker.")
    rank = models.BigIntegerField(default=0, help_text="While it is due: the lowest goes first.")
    host = models.CharField(
        max_length=80, blank=True, help_text="While it is due: only this host's workers take it."
    )
    wake_at = models.DateTimeField(
        null=True, blank=True, help_text="When it becomes due by itself."
    )
    lease_owner = models.CharField(max_length=200, blank=True)
    lease_epoch = models.PositiveIntegerField(default=0)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    lost_workers = models.PositiveIntegerField(
        default=0, help_text="Lost between steps, since the last step began."
    )

    last_seq = models.PositiveIntegerField(default=0)
    last_hash = models.CharField(max_length=64, default=GENESIS)

    objects = TurnQuerySet.as_manager()

    class Meta:
        verbose_name = _("turn")
        constraints = [
            one_of("status", TurnStatus, name="turn_status_known"),
            models.UniqueConstraint(fields=["session", "position"], name="turn_position_unique"),
            models.UniqueConstraint(
                fields=["session"],
                condition=~Q(status__in=["created", "completed", "failed", "cancelled"]),
                name="turn_one_active_a_session",
            ),
            models.UniqueConstraint(
                fields=["idempotency_key", "submitted_by"],
                condition=~Q(idempotency_key=""),
                name="turn_submitted_once",
            ),
            models.CheckConstraint(
                condition=(Q(status="running", lease_expires_at__isnull=False) & ~Q(lease_owner=""))
                | (~Q(status="running") & Q(lease_owner="", lease_expires_at__isnull=True)),
                name="turn_leased_only_while_running",
            ),
            models.CheckConstraint(
                condition=Q(status="planned", due_at__isnull=False)
                | (~Q(status="planned") & Q(due_at__isnull=True)),
                name="turn_due_only_while_planned",
            ),
            models.CheckConstraint(
                condition=Q(status__in=["completed", "failed", "cancelled"], ended_at__isnull=False)
                | (~Q(status__in=["completed", "failed", "cancelled"]) & Q(ended_at__isnull=True)),
                name="turn_end_is_dated",
            ),
        ]
        indexes = [
            models.Index(
                fields=["rank", "due_at"], condition=Q(due_at__isnull=False), name="turn_due"
            ),
            models.Index(
                fields=["lane", "rank"], condition=Q(due_at__isnull=False), name="turn_due_in_lane"
            ),
            models.Index(fields=["wake_at"], condition=Q(wake_at__isnull=False), name="turn_timer"),
            models.Index(fields=["held_by"], condition=Q(held_by__gt=""), name="turn_held"),
            models.Index(
                fields=["parent"], condition=Q(is_unreported=True), name="turn_unreported"
            ),
            models.Index(fields=["status", "-created_at"], name="turn_by_status"),
            models.Index(fields=["requester", "-created_at"], name="turn_by_requester"),
            models.Index(fields=["-created_at"], name="turn_newest"),
            models.Index(fields=["created_at"], condition=Q(ended_at=None), name="turn_unfinished"),
            *(where_set(each, name=f"turn_by_{each}") for each in ("parent", "root")),
        ]

    def __str__(self) -> str:
        return self.reference

    def save(self, **options: Any) -> None:
        """Every change to a turn ends by saving it, so a refusal here rolls all of that back."""
        if self.is_too_new:
            raise NewerState
        if self.status != TurnStatus.RUNNING:  # An older worker must still store the step it began.
            self.state_version = STATE_VERSION
        super().save(**options)

    @property
    def is_too_new(self) -> bool:
        return self.state_version > STATE_VERSION

    @property
    def reference(self) -> str:
        """Short enough to say aloud. It is the start of the id."""
        return self.id.hex[:8].upper()

    @property
    def input(self) -> dict[str, Any]:
        return dict(json.loads(self.input_text))

    @property
    def brief(self) -> Brief:
        return Brief.of(self.brief_text)

    @property
    def kind(self) -> str:
        """What plans it. A task runs as its parent's agent, whatever plans that."""
        if not (brief := self.brief).is_task:
            return self.version.kind
        return AgentKind.PLAYBOOK if brief.playbook else AgentKind.MODEL

    @property
    def is_rehearsal(self) -> bool:
        """A trial or a replay. It may change nothing outside itself."""
        return self.is_replay or self.version.is_trial

    @property
    def family(self) -> TurnQuerySet:
        """Its root, and all that root's tasks at any depth."""
        root_id = self.root_id or self.pk
        return AgentTurn.objects.filter(Q(pk=root_id) | Q(root=root_id))

    @property
    def has_ended(self) -> bool:
        return self.status in ENDED

    def move_to(self, status: TurnStatus) -> None:
        """Change status, and drop all that belonged to the old one."""
        self.status = checked_move(MOVES, self.status, status)
        self.waiting_for = self.lease_owner = ""
        self.due_at = self.wake_at = self.lease_expires_at = None
        self.ended_at = clock.now() if self.has_ended else None
        if status not in (TurnStatus.PLANNED, TurnStatus.RUNNING):  # On its way, it keeps its slot.
            self.held_by = ""
