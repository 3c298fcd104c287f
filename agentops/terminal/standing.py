"""Where a turn stands, with its tasks and any turn that it queues behind."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest
from approvals.phrases import all_of
from approvals.requests.eligibility import approvers
from tools.base import clock
from tools.base.database import snapshot
from turns.models import AgentTurn, ItemKind, ItemStatus, Question, TurnStatus, Wait
from turns.notifications.wording import link

ON_SOMEONE = (Wait.APPROVAL, Wait.ANSWER, Wait.OPERATOR, Wait.PAUSE, Wait.SIGNAL)
PASSING = (Wait.RETRY, Wait.EVIDENCE, Wait.CAPACITY)
"""These are over soon, so they are seen out even though another task waits for someone."""


@dataclass(frozen=True)
class Need:
    """Something that only someone else can supply."""

    kind: str
    turn: UUID
    what: str
    who: str
    url: str
    people: list[str] = field(default_factory=list)
    until: datetime | None = None


@dataclass(frozen=True)
class Standing:
    turn: AgentTurn
    is_busy: bool
    """Something runs, or is about to."""
    needs: list[Need]

    @property
    def is_over(self) -> bool:
        return self.turn.has_ended and not self.is_busy

    @property
    def is_blocked(self) -> bool:
        return bool(self.needs) and not self.is_busy


def roots_for(turn_id: UUID) -> list[UUID]:
    """The turn, and the one ahead of it in its session, which may have no worker either."""
    turns = AgentTurn.objects.values_list("status", "session__current_turn")
    status, current = turns.get(pk=turn_id)
    return [turn_id, current] if current and status == TurnStatus.CREATED else [turn_id]


def standing_of(turn_id: UUID) -> Standing:
    with snapshot():
        roots = roots_for(turn_id)
        turn = AgentTurn.objects.select_related("session", "version__agent").get(pk=turn_id)
        family = AgentTurn.objects.filter(Q(pk__in=roots) | Q(root__in=roots))
        open_turns = list(family.filter(Q(ended_at=None) | Q(is_unreported=True)))
        blocked = [each for each in open_turns if each.waiting_for in ON_SOMEONE]
        needs = [need for each in sorted(blocked, key=_age) for need in _needs_of(each)]
    return Standing(turn, any(map(_is_busy, open_turns)), needs)


def _age(turn: AgentTurn) -> datetime:
    return turn.created_at


def _is_busy(turn: AgentTurn) -> bool:
    return (
        turn.status in (TurnStatus.PLANNED, TurnStatus.RUNNING)
        or turn.is_unreported
        or turn.waiting_for in PASSING
        or (turn.wake_at is not None and turn.wake_at <= clock.now())
    )


def _needs_of(turn: AgentTurn) -> Iterator[Need]:
    requests = ApprovalRequest.objects.pending().filter(link__turn=turn)
    for request in requests.order_by("link__item__ordinal"):
        yield _approval(turn, request)
    for question in Question.objects.open().filter(item__turn=turn).select_related("assignee"):
        name, url = question.assignee.username, link("question", question.pk)
        yield Need(Wait.ANSWER, turn.pk, question.text, name, url, [name], question.item.timeout_at)
    url = link("turn", turn.pk)
    for item in turn.items.filter(kind=ItemKind.SIGNAL, status=ItemStatus.PLANNED):
        who = _("its requester, its owner or an operator")
        yield Need(Wait.SIGNAL, turn.pk, str(item), who, url, until=item.timeout_at)
    if turn.waiting_for in (Wait.OPERATOR, Wait.PAUSE) and turn.error_code != "no_approver":
        yield Need(Wait.OPERATOR, turn.pk, turn.error, _("an operator"), url)


def _approval(turn: AgentTurn, request: ApprovalRequest) -> Need:
    who = all_of([str(stage) for stage in request.stages.all() if stage.is_open])
    people = list(approvers(request).values_list("username", flat=True))
    url = link("request", request.pk)
    return Need(Wait.APPROVAL, turn.pk, request.summary, who, url, people, request.expires_at)
