"""A turn in a few words, the same on every screen."""

from collections.abc import Container
from typing import Any
from uuid import UUID

from django import template
from django.template import Context
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from agentops.console.failures.wording import headline
from agentops.console.turn import waiting
from agentops.console.turn.history import Row
from agentops.console.turn.steps import Step
from agentops.console.workers.fleet import Fleet
from agentops.presenting.decision.progress import Progress
from agentops.presenting.turn import figures
from agentops.templatetags.console import badge, icon
from agentops.templatetags.exact import named, spelt
from approvals.models import ApprovalRequest
from tools.base.secrets import masked
from tools.base.text import shorten
from tools.declaration.files import files_in
from turns.models import AgentTurn, Outcome, TurnStatus
from turns.models.service import in_words
from turns.reports.plan import Tick
from turns.reports.tree import plain_answers

EVENT_LINE = (
    '<li id="{0}" class="{1}"><a class="when" href="{2}#{0}">{3}</a>'
    '<span class="dot"></span><div>{4}</div></li>'
)

register = template.Library()
register.filter(figures.dollars)
register.filter(figures.cost_in_words)
register.filter(figures.lasting)
register.filter(headline)
register.filter(in_words)
register.filter(waiting.moment)


@register.simple_tag(takes_context=True)
def fleet(context: Context) -> Fleet:
    """Read once for a page, however many turns it lists."""
    kept = vars(context["request"])
    if "fleet" not in kept:
        kept["fleet"] = Fleet.now()
    found: Fleet = kept["fleet"]
    return found


@register.simple_tag(takes_context=True)
def waits_for(context: Context, turn: AgentTurn, reviewers: str = "") -> str:
    return waiting.waits_for(turn, fleet(context), reviewers)


@register.filter
def progress(request: ApprovalRequest) -> Progress:
    return Progress.of(request)


@register.filter
def gist(turn: AgentTurn) -> str:
    """What was asked: the message, or else the form's plain answers."""
    titles = {name: field.get("title", name) for name, field in _fields(turn).items()}
    playbook = turn.brief.playbook.replace("_", " ").capitalize()
    filled_in = ": ".join(filter(None, [playbook, plain_answers(turn.input, titles)]))
    return shorten(masked(" ".join(turn.message[:500].split()) or filled_in), 110)


def _fields(turn: AgentTurn) -> dict[str, Any]:
    """A task's input does not follow its agent's form."""
    schema = None if turn.brief.is_task else turn.version.schema
    return dict((schema or {}).get("properties", {}))


@register.filter
def answers(turn: AgentTurn) -> list[tuple[SafeString, object]]:
    """The input as its form asked for it: in that order, under those labels, files by name."""
    given, fields = turn.input, _fields(turn)
    files = {path: file.name for path, file in files_in(given)}
    rows = []
    for name in (each for each in {**fields, **given} if each in given):
        title = fields.get(name, {}).get("title")
        rows.append((spelt(title) if title else named(name), files.get((name,), given[name])))
    return rows


@register.filter
def cost_of(turn: AgentTurn) -> str:
    return figures.cost_in_words(turn.cost)


@register.simple_tag
def step_badge(step: Step) -> SafeString:
    if step.task and not step.item.is_settled:
        return badge(step.task.turn.status, step.task.turn.get_status_display())
    if step.made_room:
        return badge("superseded", _("Too long"))
    if step.call and step.call.reply.repair:
        return badge("flagged", _("Sent back"))
    if step.is_flagged:
        return badge("flagged", _("Done, with a warning"))
    if step.is_waiting:
        return badge("waiting", _("Waiting"))
    status = "stopped" if step.told.is_stopped_by_trial else step.told.item.status
    return badge(status, step.told.status_in_words)


@register.simple_tag
def event_line(row: Row, page: str, closed_requests: Container[UUID]) -> SafeString:
    """Not in the template, which is too slow for a thousand of them."""
    line, words = row.line, spelt(row.line.sentence)
    if row.asked and row.asked.pk not in closed_requests:
        address = reverse("admin:request", args=[row.asked.pk])
        words += format_html(' <a href="{}">{}</a>', address, _("Open the request"))
    if line.note:
        words += format_html('<blockquote class="prose">{}</blockquote>', spelt(line.note))
    return format_html(EVENT_LINE, row.anchor, line.tone, page, row.time, words)


@register.simple_tag
def tick_badge(tick: Tick) -> SafeString:
    if tick == Tick.PASSED:
        return format_html('<span class="badge quiet">{}{}</span>', icon("question"), tick.label)
    looks = {Tick.TO_DO: "planned", Tick.UNDER_WAY: "running"}
    return badge(looks.get(tick, tick), str(tick.label))


@register.simple_tag
def turn_badges(turn: AgentTurn) -> SafeString:
    """The outcome stands beside the status, so that a polite apology does not pass for success."""
    if not turn.is_rehearsal:
        return task_badges(turn)
    # Its outcome would call each write that it stopped declined.
    mark = badge("flagged", _("Replay") if turn.is_replay else _("Trial"))
    return badge(turn.status, turn.get_status_display()) + SafeString(" ") + mark


@register.simple_tag
def task_badges(turn: AgentTurn) -> SafeString:
    """It reads only the turn's own row."""
    status = badge(turn.status, turn.get_status_display())
    expected = Outcome.DONE if turn.status == TurnStatus.COMPLETED else Outcome.NOT_DONE
    if turn.outcome in ("", expected):
        return status
    return status + SafeString(" ") + badge(turn.outcome, turn.get_outcome_display())
