"""What the scripted model answers. Like a real one, it knows only what each request tells it."""

import json
from typing import Any

from agentops.testing import call, text
from agentops.testing.model import Request
from agentops.testing.replies import Block

TOOLS = ("read_ticket", "check_account", "update_crm", "send_message")
ANSWERS = len(TOOLS) + 1
"""How often a triage asks the model: once for each tool, and once to sum up."""


def task(ticket: str) -> str:
    return f"Triage ticket {ticket}"


def summary(note: int, recipient: str) -> str:
    return f"Added note {note} and wrote to {recipient}."


def ticket_in(request: Request) -> str:
    return str(request["messages"][0]["content"][0]["text"].split()[-1])


def results_in(request: Request) -> list[Block]:
    blocks = (block for each in request["messages"] for block in each["content"])
    return [block for block in blocks if block["type"] == "tool_result"]


def answer(request: Request) -> Block:
    ticket = ticket_in(request)
    match [_read(each) for each in results_in(request)]:
        case []:
            return call("read_ticket", {"ticket_id": ticket})
        case [{"account_id": account}]:
            return call("check_account", {"account_id": account})
        case [{"subject": subject}, {"plan": _}]:
            return call("update_crm", {"ticket_id": ticket, "priority": "normal", "note": subject})
        case [_, {"name": name}, {"number": _}]:
            body = f"Dear {name}, we will ask the carrier."
            return call("send_message", {"ticket_id": ticket, "body": body})
        case [_, _, {"number": note}, {"recipient": recipient}]:
            return text(summary(note, recipient))
        case _:
            return text("I cannot tell from this conversation what has been done.")


def _read(result: Block) -> Any:
    try:
        return json.loads(result["content"])
    except (TypeError, ValueError):
        return None
