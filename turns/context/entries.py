"""The units of a conversation. A reply and its results are one, so no cut can part them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tools.declaration.files import File, files_in
from turns.context.attachments import Attachments
from turns.context.results import result_block
from turns.models import AgentPlanItem, AgentTurn
from turns.models.context import Place
from turns.providers.estimates import estimate
from turns.providers.interface import Block, Message


@dataclass(frozen=True)
class Entry:
    place: Place
    messages: list[Message]
    tokens: int
    is_request: bool = False
    is_final: bool = False
    has_files: bool = False
    names_an_artifact: bool = False
    call_ids: list[str] = field(default_factory=list)
    """Our own id for each call, in case the model's will not do."""
    prefix: str = ""
    """The digest of the prompt that the reply followed."""
    model: str = ""
    density: float = 1.0


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def words_of(turn: AgentTurn, prompt: AgentPlanItem | None = None) -> str:
    """What was asked of the model: by a `run.prompt`, or else by the turn."""
    if prompt:
        return str(json.loads(prompt.proposed_text)["text"])
    parts = [turn.message, f"Input: {turn.input_text}" if turn.input_text != "{}" else ""]
    return "\n\n".join(filter(str.strip, parts)) or "(no message)"


def request(turn: AgentTurn, prompt: AgentPlanItem | None, attachments: Attachments) -> Entry:
    words = text_block(words_of(turn, prompt))
    shown = [attachments.show(file) for file in _attached(turn, prompt)]
    content = [words, *(block for each in shown for block in each.blocks)]
    return Entry(
        (turn.position, prompt.ordinal if prompt else 0),
        [{"role": "user", "content": content}],
        estimate({"role": "user", "content": [words]}) + sum(each.tokens for each in shown),
        is_request=True,
        has_files=bool(shown),
        names_an_artifact=any(each.is_partial for each in shown),
    )


def exchange(turn: AgentTurn, reply: AgentPlanItem, calls: Sequence[AgentPlanItem]) -> Entry:
    """A reply, and exactly one result for each call that it made."""
    stored = reply.result
    blocks = [block for block in stored["blocks"] if block["type"] != "text" or _says(block)]
    answers = list(map(result_block, calls))
    if repair := stored.get("repair"):
        answers.append(text_block(repair))
    sides = [("assistant", blocks), ("user", answers)]
    messages = [{"role": role, "content": content} for role, content in sides if content]
    return Entry(
        (turn.position, reply.ordinal),
        messages,
        estimate(messages) + 8 * len(calls),  # For the ids that results get.
        is_final=stored["is_final"],
        names_an_artifact=any(call.artifact_id for call in calls),
        call_ids=[f"call_{call.pk.hex}" for call in calls],
        prefix=stored["prefix"],
        model=reply.model,
        density=stored.get("density", 1.0),
    )


def closed(entry: Entry, words: str) -> Entry:
    note = {"role": "user", "content": [text_block(words)]}
    return replace(entry, messages=[*entry.messages, note], tokens=entry.tokens + estimate(note))


def seeded(history: Sequence[Message]) -> list[Entry]:
    """What a replay was given as its past. It lies before the session's first turn."""
    groups: list[list[Message]] = []
    for message in history:
        if groups and any(block["type"] == "tool_result" for block in message["content"]):
            groups[-1].append(message)
        else:
            groups.append([message])
    return [
        Entry((0, at), group, estimate(group), is_request=group[0]["role"] == "user")
        for at, group in enumerate(groups, start=1)
    ]


def _attached(turn: AgentTurn, prompt: AgentPlanItem | None) -> list[File]:
    text = prompt.proposed_text if prompt else turn.input_text
    named = json.loads(text).get("attachments") if '"sha256"' in text else None
    return list(dict.fromkeys(file for _path, file in files_in(named)))


def _says(block: Block) -> bool:
    return bool(block.get("text", "").strip())
