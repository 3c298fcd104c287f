"""Findings that several drills make."""

from typing import Any

from agentops.drill import clerk
from agentops.drill.evidence import Evidence, Question
from agentops.drill.stage import Stage
from agentops.drill.wire import CRM


def one_of_each(stage: Stage, evidence: Evidence, ticket: str, turn: Any) -> None:
    """The triage ended, and left one note and one message."""
    evidence.api("The turn", " ".join([turn["status"], turn["error"]]).strip(), "completed")
    counts = {
        "Requests that reached the CRM": len(stage.wire.writes(CRM, ticket)),
        "Notes in the CRM": len(stage.outside.notes(ticket)),
        "Messages in the outbox": len(stage.outside.recipients(ticket)),
    }
    for label, count in counts.items():
        # None at all fails the drill, but does not say that an action was repeated.
        evidence.outside(label, count, 1, Question.ACTION if count else None)


def knew_its_history(stage: Stage, evidence: Evidence, ticket: str, turn: Any) -> None:
    """The model can name the note and the recipient only if it was sent every earlier result."""
    effects = zip(stage.outside.notes(ticket), stage.outside.recipients(ticket), strict=False)
    expected = next((clerk.summary(*each) for each in effects), "a note and a message")
    label = "The model's last words, checked against the rows"
    evidence.outside(label, turn["output_text"], expected, Question.RESUME)


def ran_each_read_once(stage: Stage, evidence: Evidence, turn_id: str, *tools: str) -> None:
    for tool in tools:
        runs = len(stage.events(turn_id, "tool_started", of=tool))
        evidence.timeline(f"Runs of {tool}", runs, 1, Question.RESUME)


def settled_by_reconcile(stage: Stage, evidence: Evidence, turn_id: str, outcome: str) -> None:
    verdicts = [each["data"] for each in stage.events(turn_id, "doubt_resolved", of="update_crm")]
    found = [f"{each['outcome']}, by {each['by']}" for each in verdicts]
    evidence.timeline("The CRM write's unknown outcome", found, [f"{outcome}, by reconcile"])
