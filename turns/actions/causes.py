"""Turns that are in trouble for the same reason, and acting on all of them at once."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Max, Min, Q, QuerySet, UUIDField
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, Invalid, Refused
from tools.base.text import storable
from turns.actions.cancel import cancel
from turns.actions.retry import retry
from turns.actions.texts import clean_reason
from turns.engine.tasks.tending import TASK_FAILED
from turns.jobs.context import JobContext
from turns.jobs.queue import enqueue_job
from turns.models import AgentTurn, BackgroundJob, TurnStatus
from turns.models.turn import TurnQuerySet

TROUBLED = (TurnStatus.FAILED, TurnStatus.NEEDS_OPERATOR, TurnStatus.WAITING)
VERBS: dict[str, tuple[str, ...]] = {
    TurnStatus.FAILED: ("retry",),
    TurnStatus.NEEDS_OPERATOR: ("retry", "cancel"),
    TurnStatus.WAITING: ("cancel",),
}
MOST_AT_ONCE = 10_000


@dataclass(frozen=True)
class SharedCause:
    status: str
    code: str
    source: str
    count: int
    example: str
    first_at: datetime
    last_at: datetime

    @property
    def verbs(self) -> tuple[str, ...]:
        return VERBS[self.status]


def causes(user: User) -> list[SharedCause]:
    """The largest first."""
    groups = _troubled(user).values_list("status", "error_code", "error_source")
    measured = groups.annotate(
        count=Count("pk"), example=Max("error"), first=Min("updated_at"), last=Max("updated_at")
    )
    return [SharedCause(*row) for row in measured.order_by("-count", "error_code")[:200]]


def sharing(user: User, *, status: str, code: str, source: str) -> QuerySet[AgentTurn]:
    return _troubled(user).filter(
        status=storable(status), error_code=storable(code), error_source=storable(source)
    )


def act_on_all(
    verb: str,
    *,
    actor: User,
    status: str,
    code: str,
    source: str,
    reason: str,
    seen_last_at: datetime | None = None,
    seen_count: int | None = None,
) -> BackgroundJob:
    """Retry or cancel the turns that share this cause. The job reports on each.

    A turn that changed after `seen_last_at` is left alone. `seen_count` catches one whose change
    was dated earlier than it showed.
    """
    turns = sharing(actor, status=status, code=code, source=source).order_by("created_at")
    if seen_last_at:
        turns = turns.filter(updated_at__lte=seen_last_at)
    if status not in VERBS:
        message = _("Use one of: %(choices)s.") % {"choices": ", ".join(VERBS)}
        raise Invalid.field("status", message)
    if verb not in VERBS[status]:
        message = _("With that status, use one of: %(choices)s.")
        raise Invalid.field("action", message % {"choices": ", ".join(VERBS[status])})
    reason = clean_reason(reason, missing=_("Say why. It goes on each turn's timeline."))
    seen = list(_to_act_on(turns, status)[:MOST_AT_ONCE])
    if not seen:
        raise Conflict(_("No turn has this cause any more."), code="no_such_cause")
    if seen_count is not None and len(seen) > seen_count:
        message = _("More turns have this cause than you were shown. Look at them again.")
        raise Conflict(message, code="cause_grew")
    seen = list(dict(seen).items())
    # Not translated: it is stored.
    title = f"{verb.capitalize()} {len(seen):,} turn{'s' * (len(seen) > 1)}: {code}"
    return enqueue_job(
        title,
        f"{__name__}.act_on_each",
        actor,
        verb=verb,
        turns=seen,
        actor=actor.pk,
        reason=reason,
    )


def act_on_each(
    job: JobContext, verb: str, turns: list[tuple[str, int]], actor: int, reason: str
) -> dict[str, int]:
    for turn_id, seq in turns[job.done :]:
        user = User.objects.get(pk=actor)  # Afresh, as they may lose the role meanwhile.
        try:
            require_role(user, Role.OPERATOR, to=_("act on many turns"))
            if verb == "retry":  # The sequence keeps a restart of this job from retrying twice.
                retry(UUID(turn_id), actor=user, reason=reason, seen_seq=seq)
            else:
                cancel(UUID(turn_id), actor=user, reason=reason)
            job.add_row(len(turns), turn=turn_id, done=True, message="")
        except Refused as refusal:
            job.add_row(len(turns), turn=turn_id, done=False, message=str(refusal))
    done = sum(row["done"] for row in job.report)
    return {"done": done, "refused": len(turns) - done}


def counted_once(turns: TurnQuerySet) -> TurnQuerySet:
    """No replays. A failure that passed up from a task counts there, where it has its cause.

    A task whose parent has gone on, or may yet, is only a failed step of that parent.
    """
    passed_up = Q(parent__error_code=TASK_FAILED, root__error_code=TASK_FAILED)
    stands = ~Q(status=TurnStatus.FAILED) | Q(parent=None) | passed_up
    return turns.filter(stands, is_replay=False).exclude(error_code=TASK_FAILED)


def _to_act_on(turns: QuerySet[AgentTurn], status: str) -> QuerySet[AgentTurn, tuple[UUID, int]]:
    """A failed task goes on when its root is retried."""
    if status != TurnStatus.FAILED:
        return turns.values_list("pk", "last_seq")
    key = Coalesce("root", "pk", output_field=UUIDField())
    return turns.values_list(key, Coalesce("root__last_seq", "last_seq"))


def _troubled(user: User) -> QuerySet[AgentTurn]:
    require_role(user, Role.OPERATOR, to=_("see failures by cause"))
    turns = AgentTurn.objects.operated_by(user).filter(status__in=TROUBLED)
    return counted_once(turns.exclude(error_code=""))
