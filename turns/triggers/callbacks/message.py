"""What a callback says. It is read from the ending's event, which a later retry leaves as it is."""

from django.urls import reverse

from tools.base.secrets import masked
from turns.models import AgentEvent, AgentTurn, Event

LONGEST_TEXT = 100_000
"""Characters. Receivers limit their bodies, and the API has the rest."""


def message_about(turn: AgentTurn, ending: AgentEvent, *, with_output: bool) -> dict[str, object]:
    status = ending.type.removeprefix("turn_")
    is_erased = turn.session.erased_at is not None
    data = {
        "id": str(turn.pk),
        "seq": ending.seq,
        "url": reverse("admin:turn", args=[turn.pk]),
        "agent": turn.version.agent.name,
        "session": None if is_erased else turn.session.key,
        "requester": turn.requester.username,
        "status": status,
        "outcome": ending.data["outcome"],
        "error_code": "" if ending.type == Event.TURN_COMPLETED else _code(turn, ending),
        "is_erased": is_erased,
    }
    if with_output:
        texts = _texts(turn, ending)
        data |= {key: None if is_erased else _sendable(text) for key, text in texts.items()}
    return {"type": f"turn.{status}", "timestamp": ending.at.isoformat(), "data": data}


def _code(turn: AgentTurn, ending: AgentEvent) -> str:
    return str(ending.data.get("code", turn.error_code))


def _texts(turn: AgentTurn, ending: AgentEvent) -> dict[str, str]:
    """Only a failed turn can go on, so the row still tells of the other two endings."""
    if ending.type == Event.TURN_FAILED:
        return {"output_text": "", "error": ending.note}
    return {"output_text": turn.output_text, "error": turn.error}


def _sendable(text: str) -> str | None:
    return masked(text) if len(text) <= LONGEST_TEXT else None
