"""Who must decide before a turn goes on, and what happens next."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Count, TextChoices
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from approvals.models import ApprovalRequest, ApprovalStage, User
from turns.models import AgentPlanItem, AgentTurn, ItemStatus, Question, TurnStatus, Wait


class Part(TextChoices):
    REVIEWER = "reviewer", _("A reviewer")
    RESPONDENT = "respondent", _("The person who was asked")
    OPERATOR = "operator", _("An operator")


class Next(TextChoices):
    NOTHING = "nothing", _("None")
    DECIDE = "decide", _("Approve or reject the proposed action")
    ANSWER = "answer", _("Answer the agent's question")
    SETTLE = "settle", _("Find out whether a change really happened")
    RAISE_LIMIT = "raise_limit", _("Raise the limit, or cancel")
    FIND_APPROVER = "find_approver", _("Find someone who may approve")
    REPAIR = "repair", _("Mend the cause, then retry or cancel")
    RETRY = "retry", _("An operator can retry it")
    RESUME = "resume", _("End the pause")
    SIGNAL = "signal", _("Send the awaited signal")
    GO_ON = "go_on", _("It goes on by itself")
    WORK = "work", _("The agent takes its next step")
    STOP = "stop", _("It stops once the started step is recorded")


FOR_AN_OPERATOR = {
    **dict.fromkeys(
        ["deadline", "step_limit", "token_limit", "cost_limit", "daily_budget"], Next.RAISE_LIMIT
    ),
    "outcome_unknown": Next.SETTLE,
    "no_approver": Next.FIND_APPROVER,
}
OPERATORS_WORK = {*FOR_AN_OPERATOR.values(), Next.REPAIR, Next.RESUME}
AFTER_A_WAIT: dict[str, Next] = {
    Wait.APPROVAL: Next.DECIDE,
    Wait.ANSWER: Next.ANSWER,
    Wait.SIGNAL: Next.SIGNAL,
    Wait.PAUSE: Next.RESUME,
}


@dataclass(frozen=True)
class Decider:
    part: Part
    needs: str
    """Whom it takes, as in "1 reviewer from finance"."""
    person: User | None = None
    """Who has it now. For a request, others may be able to decide it too."""
    item: AgentPlanItem | None = None
    until: datetime | None = None
    task: UUID | None = None
    """If it is about a step of one of the turn's tasks. It then has no `item`."""
    question: UUID | None = None


def next_action(turn: AgentTurn, items: Sequence[AgentPlanItem]) -> Next:
    if any(each.status == ItemStatus.IN_DOUBT for each in items) and turn.has_ended:
        return Next.SETTLE
    if turn.has_ended:
        is_retryable = turn.status == TurnStatus.FAILED and turn.parent_id is None
        return Next.RETRY if is_retryable else Next.NOTHING
    if turn.waiting_for == Wait.OPERATOR:
        return FOR_AN_OPERATOR.get(turn.error_code, Next.REPAIR)
    if turn.cancel_requested_at:
        return Next.STOP
    if turn.status in (TurnStatus.PLANNED, TurnStatus.RUNNING):
        return Next.WORK
    return AFTER_A_WAIT.get(turn.waiting_for, Next.GO_ON)


def most_pressing(actions: Collection[Next]) -> Next:
    """Of what a turn's tasks wait for. An operator comes first, as nobody else can free those."""
    for_operator = (each for each in Next if each in OPERATORS_WORK)
    in_order = [*for_operator, Next.DECIDE, Next.ANSWER, Next.SIGNAL]
    return next((each for each in in_order if each in actions), Next.GO_ON)


class Deciders:
    """What three queries tell of the open requests and questions of these turns."""

    def __init__(self, turn_ids: Collection[UUID]) -> None:
        pending = ApprovalRequest.objects.pending().filter(link__turn__in=turn_ids)
        light = pending.select_related("owner", "link").defer("arguments_text", "facts_text")
        self._requests = {each.pk: each for each in light.order_by("created_at")}

        stages = ApprovalStage.objects.filter(
            request__in=pending, opened_at__isnull=False, met_at=None
        ).select_related("group", "escalates_to")
        self._needs = defaultdict(list)
        for stage in stages.annotate(given=Count("seats")).order_by("track", "position"):
            self._needs[stage.request_id].append(_still_needed(stage, stage.given))

        questions = Question.objects.open().filter(item__turn__in=turn_ids)
        self._asked = {each.item_id: each for each in questions.select_related("assignee", "item")}

        self._by_turn = defaultdict(list)
        for request in self._requests.values():
            self._by_turn[request.link.turn_id].append(self._for_request(request))
        for question in self._asked.values():
            self._by_turn[question.item.turn_id].append(_for_question(question))

    def of(self, items: Sequence[AgentPlanItem], action: Next) -> list[Decider]:
        found = _for_operator(action)
        for item in items:
            if item.request_id and (request := self._requests.get(item.request_id)):
                found.append(replace(self._for_request(request), item=item))
            elif question := self._asked.get(item.pk):
                found.append(replace(_for_question(question), item=item))
        return found

    def of_task(self, task: AgentTurn) -> list[Decider]:
        """Without reading its steps."""
        found = [*_for_operator(next_action(task, [])), *self._by_turn[task.pk]]
        return [replace(each, task=task.pk) for each in found]

    def _for_request(self, request: ApprovalRequest) -> Decider:
        needs = ", ".join(dict.fromkeys(self._needs[request.pk]))
        return Decider(Part.REVIEWER, needs, request.owner, until=request.expires_at)


def _for_operator(action: Next) -> list[Decider]:
    return [Decider(Part.OPERATOR, gettext("An operator"))] if action in OPERATORS_WORK else []


def _for_question(question: Question) -> Decider:
    person, until = question.assignee, question.item.timeout_at
    return Decider(Part.RESPONDENT, str(person), person, until=until, question=question.pk)


def _still_needed(stage: ApprovalStage, given: int) -> str:
    count = stage.quorum - given
    if stage.group is None:
        words = ngettext("%(count)s reviewer", "%(count)s reviewers", count)
    elif stage.escalated_at:
        words = ngettext(
            "%(count)s reviewer from %(group)s or %(other)s",
            "%(count)s reviewers from %(group)s or %(other)s",
            count,
        )
    else:
        words = ngettext(
            "%(count)s reviewer from %(group)s", "%(count)s reviewers from %(group)s", count
        )
    return words % {"count": count, "group": stage.group, "other": stage.escalates_to}
