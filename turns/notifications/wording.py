"""What a message says. It names an action by its summary, and never holds arguments or errors."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, ngettext_lazy, pgettext
from django_stubs_ext import StrOrPromise

from approvals.models import Role, User
from approvals.people.locality import with_zone
from tools.base.secrets import masked
from tools.base.text import shorten, visible
from turns.models import AgentTurn, Event, Notice, NoticeKind

SERVED_AT = "AGENTOPS_SERVED_AT"
"""`agentops up` tells its workers where its web half listens."""
TEST = gettext_noop("Test message")
LONGEST_TEXT = 200

HEADLINES: dict[str, tuple[str, StrOrPromise]] = {  # By event: the topic, and the words.
    Event.APPROVAL_REQUESTED: ("requested", gettext_lazy("Review needed")),
    Event.APPROVAL_GIVEN: ("approved", gettext_lazy("Approved")),
    Event.APPROVAL_ESCALATED: ("escalated", gettext_lazy("Escalated for review")),
    Event.APPROVAL_ASSIGNED: ("assigned", gettext_lazy("Review needed")),
    Event.APPROVAL_REMINDED: ("reminded", gettext_lazy("Still waiting for review")),
    Event.APPROVAL_REJECTED: ("rejected", gettext_lazy("Rejected")),
    Event.APPROVAL_EDITED: ("edited", gettext_lazy("Edited by a reviewer")),
    Event.APPROVAL_EXPIRED: ("expired", gettext_lazy("Expired without a decision")),
    Event.GRANT_VOIDED: ("revoked", gettext_lazy("Approval revoked")),
    Event.RULE_DENIED: ("denied", gettext_lazy("Denied by a rule")),
    Event.TURN_FAILED: ("failed", gettext_lazy("Failed")),
    Event.TURN_PAUSED: ("needs_operator", gettext_lazy("Needs an operator")),
    Event.WAIT_STARTED: ("asked", gettext_lazy("Question")),
}
COUNTED = {
    NoticeKind.REVIEW: ngettext_lazy("%(count)s review", "%(count)s reviews", "count"),
    NoticeKind.REMINDER: ngettext_lazy("%(count)s reminder", "%(count)s reminders", "count"),
    NoticeKind.DECISION: ngettext_lazy("%(count)s decision", "%(count)s decisions", "count"),
    NoticeKind.FAILURE: ngettext_lazy("%(count)s failure", "%(count)s failures", "count"),
    NoticeKind.UNKNOWN_OUTCOME: ngettext_lazy(
        "%(count)s unknown outcome", "%(count)s unknown outcomes", "count"
    ),
    NoticeKind.QUESTION: ngettext_lazy("%(count)s question", "%(count)s questions", "count"),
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
        COUNTED[kind] % {"count": count} for kind in NoticeKind if (count := counts[kind])
    )


def trial_entry(at: datetime) -> Entry:
    detail = _("An admin sent this from AgentOps Console. There is nothing to do.")
    return Entry("test", "test", _(TEST), _("This channel works"), detail, link("index"), at)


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
        return "in_doubt", _("Outcome unknown")
    if notice.kind == NoticeKind.REVIEW and notice.event.type == Event.APPROVAL_GIVEN:
        return "stage_opened", _("Review needed")
    if notice.event.data.get("code") == "no_approver":
        return "no_approver", _("Nobody is eligible to approve")
    topic, words = HEADLINES[notice.event.type]
    return topic, str(words)


def _summary(notice: Notice, reader: User | None) -> str:
    turn = notice.event.turn
    if notice.kind == NoticeKind.QUESTION and notice.item and not reader:
        return _("%(assignee)s is asked for an answer") % {
            "assignee": notice.item.question.assignee
        }
    return str(notice.request or notice.item or f"{turn.version.agent} {turn.reference}")


def _details(notice: Notice, reader: User | None) -> Iterable[str]:
    event, request, turn = notice.event, notice.request, notice.event.turn
    if notice.kind == NoticeKind.QUESTION:  # Whoever is asked may see no more of the turn.
        yield _("The task waits for the answer.")
        return
    yield _("%(agent)s %(reference)s, for %(requester)s.") % {
        "agent": turn.version.agent,
        "reference": turn.reference,
        "requester": turn.requester,
    }
    if notice.kind == NoticeKind.DECISION:
        if event.actor:
            yield _("Decided by %(actor)s.") % {"actor": event.actor}
        if reader and event.type in WITH_REASON:
            yield _("Reason: %(note)s") % {"note": event.note}
    elif request:
        if event.type == Event.APPROVAL_ASSIGNED and event.actor:
            yield _("%(actor)s handed it over. It is with %(owner)s.") % {
                "actor": event.actor,
                "owner": request.owner,
            }
        # Translators: The letters are those of Django's date filter.
        when = with_zone(request.expires_at, pgettext("date format", r"d M \a\t H:i"))
        yield _("It expires on %(when)s.") % {"when": when}
    elif notice.kind == NoticeKind.UNKNOWN_OUTCOME:
        yield _("An operator must find out whether this happened.")
    elif code := event.data.get("code"):
        yield _("Cause: %(cause)s.") % {"cause": code.replace("_", " ")}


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
