"""A session's conversation, derived from its rows, in a form that a provider will accept."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

from django.db.models import Prefetch

from tools.declaration.registry import loaded_tools
from turns.engine.results import as_text
from turns.models import AgentPlanItem, AgentTurn, ItemKind, ItemStatus
from turns.providers.interface import Block, Message, ModelRequest

CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
THINKING = {"thinking", "redacted_thinking"}


class Conversation:
    """Only ever appended to, which keeps thinking blocks and the provider's cache valid."""

    def __init__(self, turn: AgentTurn) -> None:
        version = turn.version
        self._model, self._system = version.model, version.prompt
        self._tools = [_declared(name) for name in version.tools if name in loaded_tools]
        self._messages: list[Message] = []
        self._call_ids: set[str] = set()
        self._prefix = hashlib.sha256(json.dumps([self._model, self._system, self._tools]).encode())
        for earlier in _earlier_turns(turn):
            self._add_turn(earlier)
        self._add("user", [_request_of(turn)])

    @property
    def prefix(self) -> str:
        """A digest of all that the next reply will follow."""
        return self._prefix.hexdigest()

    def request(self) -> ModelRequest:
        return ModelRequest(self._model, self._system, self._tools, self._messages)

    def add_exchange(self, reply: AgentPlanItem, calls: Sequence[AgentPlanItem]) -> None:
        """A reply, and exactly one result for each call that it made."""
        stored, blocks, results, unanswered = reply.result, [], [], iter(calls)
        # Thinking is signed over all that came before it. After a new prompt, say, it is void.
        keeps_thinking = stored["prefix"] == self.prefix
        for block in stored["blocks"]:
            if block["type"] == "tool_use":
                call = next(unanswered)
                block = {**block, "id": self._unique_id(block, call), "name": _valid_name(block)}
                results.append(_result_of(call, block["id"]))
            if _is_blank(block) or (block["type"] in THINKING and not keeps_thinking):
                continue
            blocks.append(block)
        if any(block["type"] not in THINKING for block in blocks):
            self._add("assistant", blocks)
        self._add("user", results)

    def _add_turn(self, turn: AgentTurn) -> None:
        items = list(turn.items.all())
        self._add("user", [_request_of(turn)])
        for item in items:
            if item.kind == ItemKind.MODEL and item.status == ItemStatus.COMMITTED:
                self.add_exchange(item, calls_of(item, items))

    def _add(self, role: str, blocks: list[Block]) -> None:
        if not blocks:
            return
        self._prefix.update(json.dumps([role, blocks]).encode())
        if role == "user" and self._messages and self._messages[-1]["role"] == role:
            blocks = self._messages.pop()["content"] + blocks
        self._messages.append({"role": role, "content": blocks})

    def _unique_id(self, block: Block, call: AgentPlanItem) -> str:
        """Models reuse ids and send empty ones. Services refuse to take those back."""
        given = block.get("id")
        usable = isinstance(given, str) and CALL_ID.fullmatch(given) and given not in self._call_ids
        chosen = str(given) if usable else f"call_{call.pk.hex}"
        self._call_ids.add(chosen)
        return chosen


def calls_of(reply: AgentPlanItem, items: Sequence[AgentPlanItem]) -> list[AgentPlanItem]:
    return [item for item in items[reply.ordinal :] if item.proposed_by == reply.ordinal]


def _earlier_turns(turn: AgentTurn) -> list[AgentTurn]:
    """Leaves out a request that the model declined, which would spoil every later one."""
    items = AgentPlanItem.objects.select_related("request").defer("proposed_text")
    started = turn.session.turns.filter(position__lt=turn.position).exclude(started_at=None)
    turns = started.order_by("position").prefetch_related(Prefetch("items", items))
    return [each for each in turns if each.error_code != "refusal" or len(each.items.all()) > 1]


def _declared(name: str) -> dict[str, Any]:
    tool = loaded_tools[name]
    return {"name": name, "description": tool.description, "input_schema": tool.parameters.schema}


def _request_of(turn: AgentTurn) -> Block:
    parts = [turn.message, f"Input: {turn.input_text}" if turn.input_text != "{}" else ""]
    return {"type": "text", "text": "\n\n".join(filter(str.strip, parts)) or "(no message)"}


def _valid_name(block: Block) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(block.get("name")))[:64] or "unnamed"


def _is_blank(block: Block) -> bool:
    return block["type"] == "text" and not block.get("text", "").strip()


def _result_of(call: AgentPlanItem, call_id: str) -> Block:
    text = _outcome_in_words(call)
    if call.request and call.request.editor_id:
        text = f"A reviewer edited this call's arguments to {call.arguments_text}.\n\n{text}"
    block: Block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
    return block if call.status == ItemStatus.COMMITTED else {**block, "is_error": True}


def _outcome_in_words(call: AgentPlanItem) -> str:
    match call.status:
        case ItemStatus.COMMITTED if call.error:
            return f"The call was carried out. {call.error}"
        case ItemStatus.COMMITTED if call.artifact_id:
            return f"{call.result}\n\n[The result is too large to show whole. This is its start.]"
        case ItemStatus.COMMITTED:
            text = as_text(call.result)
            return text if text.strip() else "(no output)"
        case ItemStatus.REJECTED if call.error_code == "rejected":
            return f"A reviewer rejected this call, so it did not run. Their reason: {call.error}"
        case ItemStatus.REJECTED | ItemStatus.CANCELLED:
            return f"This call did not run. {call.error}"
        case ItemStatus.FAILED:
            return f"This call failed. {call.error}"
        case _:
            return "The outcome of this call is unknown: it may have happened. Do not repeat it."
