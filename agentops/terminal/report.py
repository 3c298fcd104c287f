"""How a run ended: as an exit code, as words for a person, and as one object for a program."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from django.utils.translation import gettext as _

from agentops.terminal.inert import one_line
from agentops.terminal.standing import Need, Standing
from tools.base.secrets import masked
from turns.engine.limits import spent_by
from turns.models import AgentPlanItem, AgentTurn, ItemKind, Outcome, TurnStatus, Wait
from turns.notifications.wording import link

MOST_NAMED = 8
KEYS = (
    *("result", "exit_code", "id", "agent", "session", "status", "outcome", "output_text"),
    *("error", "error_code", "waiting_for", "calls", "tokens", "cost", "url"),
)


class Result(IntEnum):
    DONE = 0
    FAILED = 1
    REFUSED = 2
    WAITING = 3
    NOT_DONE = 4
    TIMEOUT = 5
    INTERRUPTED = 130


@dataclass(frozen=True)
class Report:
    standing: Standing
    result: Result
    command: str = "run"
    more: Mapping[str, Any] = field(default_factory=dict)
    """The command's own keys in the JSON object."""

    @classmethod
    def of(cls, standing: Standing, *, was_signalled: bool, waited: bool) -> "Report":
        turn = standing.turn
        if turn.status == TurnStatus.COMPLETED:
            return cls(standing, Result.DONE if turn.outcome == Outcome.DONE else Result.NOT_DONE)
        if was_signalled:
            return cls(standing, Result.INTERRUPTED)
        if turn.has_ended:
            return cls(standing, Result.FAILED)
        is_waiting = standing.is_blocked and not waited
        return cls(standing, Result.WAITING if is_waiting else Result.TIMEOUT)

    @property
    def headline(self) -> str:
        turn = self.standing.turn
        names = {"turn": turn.reference, "outcome": turn.get_outcome_display()}
        if self.result == Result.DONE:
            return _("Turn %(turn)s is done.") % names
        if turn.status == TurnStatus.COMPLETED:
            return _("Turn %(turn)s ended, but not as asked. Outcome: %(outcome)s.") % names
        if turn.status == TurnStatus.FAILED:
            return _("Turn %(turn)s failed. Outcome: %(outcome)s.") % names
        if turn.status == TurnStatus.CANCELLED:
            return _("Turn %(turn)s was cancelled. Outcome: %(outcome)s.") % names
        if self.result == Result.WAITING:
            return _("Turn %(turn)s is waiting for someone.") % names
        if turn.cancel_requested_at:
            return _("Turn %(turn)s is being cancelled, and has a step to settle first.") % names
        if self.result == Result.TIMEOUT:
            return _("Turn %(turn)s is unfinished, not cancelled: a worker would go on.") % names
        return _("Stopped following. Turn %(turn)s is not cancelled: a worker would go on.") % names

    @property
    def details(self) -> list[str]:
        turn, needs = self.standing.turn, self.standing.needs
        lines = [one_line(turn.error, 2000)] if turn.has_ended and turn.error else []
        if turn.status == TurnStatus.CREATED:
            lines.append(_("It is queued behind an earlier turn of its session."))
        lines += needs_in_words(needs)
        if self.result != Result.DONE and not needs:
            lines.append(link("turn", turn.pk))
        if not turn.has_ended:
            command = f"agentops {self.command} --turn {turn.reference}"
            lines.append(_("Pick it up with: %(command)s") % {"command": command})
        return lines

    def as_json(self) -> str:
        turn = self.standing.turn
        is_priced = not turn.family.filter(cost=None).exists()
        tokens, cost = spent_by(turn)
        return _object(
            self.result,
            id=str(turn.pk),
            agent=turn.version.agent.name,
            session=turn.session.key,
            status=turn.status,
            outcome=turn.outcome or None,
            output_text=turn.output_text if turn.status == TurnStatus.COMPLETED else None,
            error=turn.error or None,
            error_code=turn.error_code or None,
            waiting_for=[_need(each) for each in self.standing.needs],
            calls=_calls(turn),
            tokens=tokens,
            cost=f"{cost.normalize():f}" if is_priced else None,
            url=link("turn", turn.pk),
            **self.more,
        )


def error_as_json(result: Result, error: str, code: str, turn_id: str | None = None) -> str:
    return _object(result, id=turn_id, error=error, error_code=code, waiting_for=[], calls=[])


def needs_in_words(needs: Sequence[Need]) -> list[str]:
    return [line for need in needs for line in (*_in_words(need), f"  {need.url}")]


def _in_words(need: Need) -> list[str]:
    names = {"what": one_line(need.what, 600), "who": one_line(need.who)}
    if need.kind == Wait.ANSWER:
        return [_("Needs an answer from %(who)s: %(what)s") % names]
    if need.kind != Wait.APPROVAL:
        return [_("Needs %(who)s: %(what)s") % names]
    people = ", ".join(need.people[:MOST_NAMED] + ["..."] * (len(need.people) > MOST_NAMED))
    able = _("Who can approve: %(people)s") % {"people": one_line(people)}
    nobody = _("Nobody can yet. Add a reviewer: `agentops adduser NAME --role reviewer`.")
    return [_("Needs approval by %(who)s: %(what)s") % names, f"  {able if people else nobody}"]


def _object(result: Result, **values: Any) -> str:
    """Always every key. In ASCII, so that no text in it can steer a terminal."""
    known = {"result": result.name.lower(), "exit_code": result.value, **values}
    return masked(json.dumps(dict.fromkeys(KEYS) | known))


def _need(need: Need) -> dict[str, Any]:
    until = need.until.isoformat() if need.until else None
    return vars(need) | {"turn": str(need.turn), "until": until}


def _calls(turn: AgentTurn) -> list[dict[str, Any]]:
    calls = AgentPlanItem.objects.filter(turn__in=turn.family, kind=ItemKind.TOOL)
    return [
        {
            "turn": str(call.turn_id),
            "tool": call.tool,
            "arguments": call.arguments,
            "writes": call.writes,
            "status": call.status,
            "error": call.error or None,
        }
        for call in calls.order_by("created_at", "ordinal")
    ]
