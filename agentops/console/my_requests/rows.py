"""Who has each of a person's requests now, in three queries for any number of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Q
from django.utils.translation import gettext as _

from approvals.models import ApprovalRequest, User
from turns.models import AgentTurn, Question, Wait
from turns.models.turn import TurnQuerySet
from turns.reports.kin import asked_for, with_task_waits


@dataclass(frozen=True)
class Row:
    """What its tasks wait for counts as its own."""

    turn: AgentTurn
    needs_operators: bool
    requests: list[ApprovalRequest] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @property
    def own_question(self) -> Question | None:
        own = (each for each in self.questions if each.assignee_id == self.turn.requester_id)
        return next(own, None)

    @property
    def holder(self) -> str:
        if self.turn.has_ended:
            return ""
        if self.own_question:
            return _("You have it now: there is a question for you.")
        people = [each.assignee for each in self.questions] + [each.owner for each in self.requests]
        if names := ", ".join(dict.fromkeys(str(each) for each in people if each)):
            return _("Now with %(names)s") % {"names": names}
        if self.needs_operators:
            return _("Now with the operators")
        return _("Now with the agent")

    @property
    def expires_at(self) -> datetime | None:
        return min((each.expires_at for each in self.requests), default=None)


def own_turns(user: User) -> TurnQuerySet:
    """Newest first. An admin's trials are no requests."""
    turns = asked_for(AgentTurn.objects.filter(requester=user).exclude(version__number=0))
    slim = turns.select_related("version__agent", "session").defer("output_text", "version__prompt")
    return with_task_waits(slim).order_by("-created_at", "pk")


def rows_of(turns: Sequence[AgentTurn]) -> list[Row]:
    family = AgentTurn.objects.unfinished().filter(
        Q(pk__in=[t.pk for t in turns]) | Q(root__in=turns)
    )
    members = list(family.values_list("pk", "root", "waiting_for"))
    roots = {key: root or key for key, root, _wait in members}
    held = {roots[key] for key, _root, wait in members if wait in (Wait.OPERATOR, Wait.PAUSE)}
    rows = {turn.pk: Row(turn, turn.pk in held) for turn in turns}
    pending = ApprovalRequest.objects.pending().filter(link__turn__in=roots).order_by("created_at")
    for request in pending.select_related("owner", "link").defer("arguments_text", "facts_text"):
        rows[roots[request.link.turn_id]].requests.append(request)
    asked = Question.objects.open().filter(item__turn__in=roots).order_by("created_at")
    for question in asked.select_related("assignee", "item"):
        rows[roots[question.item.turn_id]].questions.append(question)
    return list(rows.values())
