"""A page of a session's turns as one person may see them, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Case, TextField, Value, When
from django.utils.translation import gettext as _

from agentops.presenting.conversation.exchange import Entry, Exchange
from approvals.models import ApprovalDecision, User, Verdict
from approvals.requests.visibility import visible_requests
from tools.base.errors import NotFound
from turns.models import (
    AgentPlanItem,
    AgentTurn,
    Artifact,
    ArtifactRole,
    ItemKind,
    ItemStatus,
    Question,
    SessionContext,
)
from turns.models.item import MODEL_CALLS
from turns.models.turn import TurnQuerySet
from turns.reports.replies import may_read_summaries
from turns.reports.tree import Tree, trees_of

TURNS_A_PAGE = 20


@dataclass(frozen=True)
class Transcript:
    exchanges: list[Exchange]
    """Oldest first."""
    earlier: UUID | None
    """The turn that leads to the page before this one."""
    later: UUID | None


def transcript(session: SessionContext, user: User, *, having: UUID | None = None) -> Transcript:
    """The newest page, unless the turn that it should have is older: then the page ends with it."""
    turns, later = AgentTurn.objects.visible_to(user).filter(session=session), None
    if having:
        position = turns.filter(pk=having).values_list("position", flat=True).first()
        if position is None:
            raise NotFound(_("This conversation has no such turn."))
        after = turns.filter(position__gt=position).order_by("position")
        if later := after.values_list("pk", flat=True)[TURNS_A_PAGE - 1 :].first():
            turns = turns.filter(position__lte=position)
    found = list(with_details(turns).order_by("-position")[: TURNS_A_PAGE + 1])
    earlier = found.pop().pk if len(found) > TURNS_A_PAGE else None
    return Transcript(exchanges(found[::-1], user), earlier, later)


def with_details(turns: TurnQuerySet) -> TurnQuerySet:
    related = turns.select_related(
        "session", "version__agent", "requester", "owner", "draft", "receipt"
    )
    return related.defer("version__prompt")


def exchanges(turns: Sequence[AgentTurn], user: User) -> list[Exchange]:
    """The turns are of one session."""
    entries = list(filter(_is_told, _entries(turns, user)))
    parents = {each.item.turn_id for each in entries if each.item.kind == ItemKind.TASK}
    trees = trees_of([turn for turn in turns if turn.pk in parents])
    tasks = {task.turn.pk: task for tree in trees.values() for task in tree.children}
    has_summary = any(each.item.kind == ItemKind.COMPACTION for each in entries)
    hides_summaries = has_summary and not may_read_summaries(turns[0].session_id, user)
    by_turn = {turn.pk: Exchange(turn, trees.get(turn.pk) or Tree(turn)) for turn in turns}
    for entry in entries:
        if entry.item.kind == ItemKind.COMPACTION and hides_summaries:
            entry = replace(entry, stored_reply="")
        elif entry.item.kind == ItemKind.TASK:
            entry = replace(entry, task=tasks.get(entry.item.pk))
        by_turn[entry.item.turn_id].entries.append(entry)
    files = Artifact.objects.filter(turn__in=turns, role=ArtifactRole.FILE).defer("content")
    for artifact in files.order_by("created_at", "name"):
        exchange = by_turn[artifact.turn_id]
        is_asked_with = artifact.sha256 in exchange.turn.input_text
        (exchange.attachments if is_asked_with else exchange.later_files).append(artifact)
    return list(by_turn.values())


def _is_told(entry: Entry) -> bool:
    if entry.item.kind == ItemKind.COMPACTION:
        return entry.item.status == ItemStatus.COMMITTED
    return entry.item.kind != ItemKind.MODEL or bool(entry.words.strip())


def _entries(turns: Sequence[AgentTurn], user: User) -> list[Entry]:
    """Arguments and results can be large, and are on the turn's own page."""
    reply = Case(
        When(kind__in=MODEL_CALLS, then="result_text"), default=Value(""), output_field=TextField()
    )
    items = AgentPlanItem.objects.filter(turn__in=turns).exclude(kind=ItemKind.VALUE)
    slim = items.defer("proposed_text", "arguments_text", "result_text").annotate(reply=reply)
    asked = visible_requests(user).filter(link__turn__in=turns).select_related("owner")
    requests = {each.pk: each for each in asked.defer("arguments_text", "facts_text")}
    put = Question.objects.visible_to(user).filter(item__turn__in=turns)
    questions = {each.item_id: each for each in put.select_related("assignee", "item")}
    deciders = _deciders(turns)
    return [
        Entry(
            item,
            item.reply,
            requests.get(item.request_id) if item.request_id else None,
            questions.get(item.pk),
            deciders.get(item.request_id, []),
        )
        for item in slim
    ]


def _deciders(turns: Sequence[AgentTurn]) -> dict[UUID | None, list[str]]:
    """For each request, who rejected it, or else who has approved it."""
    decisions = ApprovalDecision.objects.filter(request__link__turn__in=turns)
    approved: dict[UUID | None, list[str]] = defaultdict(list)
    rejected: dict[UUID | None, list[str]] = defaultdict(list)
    for each in decisions.select_related("reviewer").order_by("pk"):
        if each.verdict in (Verdict.APPROVE, Verdict.REJECT):
            names = approved if each.verdict == Verdict.APPROVE else rejected
            names[each.request_id].append(str(each.reviewer))
    return {**approved, **rejected}
