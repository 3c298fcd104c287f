"""What a message says. It names an action by its summary, and never holds arguments or errors."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.urls import reverse

from approvals.models import Role, User
from tools.base.secrets import masked
from tools.base.text import shorten, visible
from turns.models import AgentTurn, Event, Notice, NoticeKind

SERVED_AT = "AGENTOPS_SERVED_AT"
"""`agentops up` tells its workers where its web half listens."""
TEST = "Test message"
LONGEST_TEXT = 200

HEADLINES: dict[str, tuple[str, str]] = {  # By event: the topic, and the words.
    Event.APPROVAL_REQUESTED: ("requested", "Review needed"),
    Event.APPROVAL_GIVEN: ("approved", "Approved"),
    Event.APPROVAL_ESCALATED: ("escalated", "Escalated for review"),
    Event.APPROVAL_ASSIGNED: ("assigned", "Review needed"),
    Event.APPROVAL_REMINDED: ("reminded", "Still waiting for review"),
    Event.APPROVAL_REJECTED: ("rejected", "Rejected"),
    Event.APPROVAL_EDITED: ("edited", "Edited by a reviewer"),
    Event.APPROVAL_EXPIRED: ("expired", "Expired without a decision"),
    Event.GRANT_VOIDED: ("revoked", "Approval revoked"),
    Event.RULE_DENIED: ("denied", "Denied by a rule"),
    Event.TURN_FAILED: ("failed", "Failed"),
    Event.TURN_PAUSED: ("needs_operator", "Needs an operator"),
    Event.WAIT_STARTED: ("asked", "Question"),
}
WITH_REASON = (Event.APPROVAL_REJECTED, Event.GRANT_VOIDED)


@dataclass(frozen=True)
class Entry:
    """One notice in words. `headline` and `url` are ours. The other texts may be anyone's."""

    kind: str
    topic: str
    headline: str
    summary: str
    detail: str
    url: str
    at: datetime
    agent: str = ""
    turn_id: str | None = None
    request_id: str | None = None


@dataclass(frozen=True)
class Message:
    id: str
    """The same for every attempt."""
    created_at: datetime
    about: str
    entries: list[Entry]


def base_url() -> str:
    public_url: str = settings.CONFIG.web.public_url
    return public_url or os.environ.get(SERVED_AT, "http://127.0.0.1:8000")


def link(name: str, *arguments: object) -> str:
    return base_url() + reverse(f"admin:{name}", args=arguments)


def tally(kinds: Iterable[str]) -> str:
    """Like `3 reviews, 1 decision`."""
    counts = Counter(kinds)
    return ", ".join(
        f"{count} {kind.label.lower()}{'s' * (count > 1)}"
        for kind in NoticeKind
        if (count := counts[kind])
    )


def trial_entry(at: datetime) -> Entry:
    detail = "An admin sent this from AgentOps Console. There is nothing to do."
    return Entry("test", "test", TEST, "This channel works", detail, link("index"), at)


def entry_for(notice: Notice, reader: User | None) -> Entry:
    """Without a reader it is for a shared channel, which gets no reason and no question's text."""
    turn = notice.event.turn
    topic, headline = _headline(notice)
    return Entry(
        kind=notice.kind,
        topic=topic,
        headline=headline,
        summary=_line(_summary(notice, reader)),
        detail=" ".join(map(_line, _details(notice, reader))),
        url=_page(notice, reader),
        at=notice.event.at,
        agent=turn.version.agent.name,
        turn_id=str(turn.pk),
        request_id=str(notice.request_id) if notice.request_id else None,
    )


def _line(text: str) -> str:
    # Masked first: a sealed value that was cut short would no longer be recognised.
    words = masked(text)[: 10 * LONGEST_TEXT].split()
    return shorten(visible(" ".join(words)), LONGEST_TEXT)


def _headline(notice: Notice) -> tuple[str, str]:
    if notice.kind == NoticeKind.UNKNOWN_OUTCOME:
        return "in_doubt", "Outcome unknown"
    if notice.kind == NoticeKind.REVIEW and notice.event.type == Event.APPROVAL_GIVEN:
        return "stage_opened", "Review needed"
    if notice.event.data.get("code") == "no_approver":
        return "no_approver", "Nobody is eligible to approve"
    return HEADLINES[notice.event.type]


def _summary(notice: Notice, reader: User | None) -> str:
    turn = notice.event.turn
    if notice.kind == NoticeKind.QUESTION and notice.item and not reader:
        return f"{notice.item.question.assignee} is asked for an answer"
    return str(notice.request or notice.item or f"{turn.version.agent} {turn.reference}")


def _details(notice: Notice, reader: User | None) -> Iterable[str]:
    event, request, turn = notice.event, notice.request, notice.event.turn
    if notice.kind == NoticeKind.QUESTION:  # Whoever is asked may see no more of the turn.
        yield "The task waits for the answer."
        return
    yield f"{turn.version.agent} {turn.reference}, for {turn.requester}."
    if notice.kind == NoticeKind.DECISION:
        if event.actor:
            yield f"Decided by {event.actor}."
        if reader and event.type in WITH_REASON:
            yield f"Reason: {event.note}"
    elif request:
        if event.type == Event.APPROVAL_ASSIGNED and event.actor:
            yield f"{event.actor} handed it over. It is with {request.owner}."
        yield f"It expires on {request.expires_at:%d %b at %H:%M} UTC."
    elif notice.kind == NoticeKind.UNKNOWN_OUTCOME:
        yield "An operator must find out whether this happened."
    elif code := event.data.get("code"):
        yield f"Cause: {code.replace('_', ' ')}."


def _page(notice: Notice, reader: User | None) -> str:
    turn_id, item = notice.event.turn_id, notice.item
    if notice.kind in (NoticeKind.REVIEW, NoticeKind.REMINDER):
        return link("request", notice.request_id)
    if item and notice.kind == NoticeKind.QUESTION:
        return link("question", item.question.pk)
    if item and notice.kind == NoticeKind.UNKNOWN_OUTCOME and _may_settle(reader, notice):
        return link("doubt", item.pk)
    return link("turn", turn_id)


def _may_settle(reader: User | None, notice: Notice) -> bool:
    if reader is None or not reader.has_role(Role.OPERATOR):
        return False
    return AgentTurn.objects.operated_by(reader).filter(pk=notice.event.turn_id).exists()
