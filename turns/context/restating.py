"""What opens a prompt. What must not be lost is restated from rows, whatever a summary says."""

from collections import Counter
from datetime import datetime

from django.db.models import Count, Q, QuerySet

from tools.base.text import shorten
from tools.declaration.modes import Mode
from turns.context.entries import text_block, words_of
from turns.context.tokens import estimate, within
from turns.models import AgentKind, AgentPlanItem, ItemKind, ItemStatus, SessionContext, Summary
from turns.providers.interface import Block

REQUEST_SHARE, STEPS_SHARE = 0.12, 0.12
"""Of the room for history: for each restated request, and for the list of steps."""
MOST_STEPS = 200
LONGEST_ARGUMENTS = 300

PINNED = "Pinned notes, which hold for this whole conversation:"
COMPACTED = "The earlier part of this conversation was removed to make room."
SUMMARY = "A summary of that part. It may be incomplete, and where it differs the above is right:"
HEADINGS: dict[str, str] = {
    ItemStatus.IN_DOUBT: "An operator has yet to decide if these happened. Do not repeat them:",
    ItemStatus.COMMITTED: "These were carried out. Do not repeat them:",
    ItemStatus.REJECTED: "These were refused, and did not run:",
}


def opening_of(
    session: SessionContext, summary: Summary | None, *, before: datetime | None = None
) -> list[Block]:
    pinned = session.notes.filter(created_at__lt=before) if before else session.notes.all()
    notes = [f"- {text}" for text in pinned.values_list("text", flat=True)]
    parts = ["\n".join([PINNED, *notes])] if notes else []
    if summary:
        parts += [COMPACTED, *_requests(session, summary), *_steps(session, summary)]
        parts.append(f"{SUMMARY}\n{summary.item.result['text']}")
    return [text_block("\n\n".join(parts))] if parts else []


def _requests(session: SessionContext, summary: Summary) -> list[str]:
    """The first that was answered, and the last before the cut, which may still be under way."""
    replies = _before(session, summary).filter(kind=ItemKind.MODEL, status=ItemStatus.COMMITTED)
    places = replies.order_by("turn__position", "ordinal").values_list("turn__position", "ordinal")
    original = _request_at(session, *first) if (first := places.first()) else ""
    latest = _request_at(session, *summary.place)
    named = [("The original request", original or latest)]
    if original and latest != original:
        named.append(("The latest request in that part", latest))
    tokens = int(summary.room * REQUEST_SHARE)
    return [f"{name}:\n{within(words, tokens)}" for name, words in named if words]


def _request_at(session: SessionContext, position: int, ordinal: int) -> str:
    """Nothing if a retry has since moved that turn, as it is then in the history again."""
    turn = session.turns.select_related("version").filter(position=position).first()
    if turn is None:
        return ""
    if turn.kind == AgentKind.MODEL:
        return words_of(turn)
    prompt = turn.items.filter(kind=ItemKind.PROMPT, ordinal__lte=ordinal).last()
    return words_of(turn, prompt) if prompt else ""


def _steps(session: SessionContext, summary: Summary) -> list[str]:
    """Those that a model asked for. The latest are listed whole, and the rest are counted."""
    is_change = Q(mode__in=[Mode.MUTATING, Mode.CONFIRM_ONCE]) | Q(kind=ItemKind.TASK)
    steps = _before(session, summary, ordinal="proposed_by").filter(is_change, status__in=HEADINGS)
    rows = steps.order_by("-turn__position", "-ordinal")
    latest = rows.values_list("status", "tool", "arguments_text", "error")[:MOST_STEPS]
    lines: dict[str, list[str]] = {status: [] for status in HEADINGS}
    left, listed = summary.room * STEPS_SHARE, Counter[tuple[str, str]]()
    # An unknown outcome is the last thing to leave out.
    for status, tool, arguments, error in sorted(latest, key=lambda r: r[0] != ItemStatus.IN_DOUBT):
        remark = f" ({shorten(error, 200)})" if error and status != ItemStatus.IN_DOUBT else ""
        line = f"- {tool} {shorten(arguments, LONGEST_ARGUMENTS)}{remark}"
        if (left := left - estimate(line)) > 0:
            lines[status].insert(0, line)
            listed[status, tool] += 1
    if listed.total() < len(latest) or len(latest) == MOST_STEPS:
        counts = steps.order_by("tool").values_list("status", "tool").annotate(Count("pk"))
        for status, tool, count in counts:
            if more := count - listed[status, tool]:
                lines[status].insert(0, f"- {more} earlier calls of {tool}")
    return ["\n".join([HEADINGS[status], *each]) for status, each in lines.items() if each]


def _before(
    session: SessionContext, summary: Summary, ordinal: str = "ordinal"
) -> QuerySet[AgentPlanItem]:
    in_its_turn = Q(turn__position=summary.position, **{f"{ordinal}__lte": summary.ordinal})
    earlier = Q(turn__position__lt=summary.position, **{f"{ordinal}__isnull": False})
    return AgentPlanItem.objects.filter(earlier | in_its_turn, turn__session=session)
