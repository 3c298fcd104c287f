"""A prompt in parts that a page can hold, however long it is."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from tools.base.errors import NotFound
from tools.base.secrets import masked
from turns.context.attachments import KINDS
from turns.context.sent import Sent
from turns.providers.interface import Block

START_CHARACTERS = 3000
MOST_TOOLS = 60


@dataclass(frozen=True)
class Excerpt:
    """The start of a text. `name` asks for all of it."""

    name: str
    whole: str

    @cached_property
    def text(self) -> str:
        """Masked before it is cut, or half of a sealed secret would no longer be recognised."""
        return masked(self.whole)

    @property
    def start(self) -> str:
        return self.text[:START_CHARACTERS]

    @property
    def rest(self) -> int:
        return max(len(self.text) - START_CHARACTERS, 0)


@dataclass(frozen=True)
class Part:
    """One block of a message."""

    number: int
    message: int
    role: str
    block: Block
    tool: str
    """That it calls, or whose result it is."""

    @property
    def kind(self) -> str:
        return "file" if self.block.get("type") in KINDS else str(self.block.get("type"))

    @cached_property
    def excerpt(self) -> Excerpt:
        key = {
            "text": "text",
            "thinking": "thinking",
            "tool_use": "input",
            "tool_result": "content",
        }.get(self.kind)
        value = self.block.get(key, "") if key else self.block
        return Excerpt(str(self.number), value if isinstance(value, str) else as_json(value))


@dataclass(frozen=True)
class Offered:
    name: str
    description: Excerpt
    schema: Excerpt


def parts_of(sent: Sent) -> list[Part]:
    parts: list[Part] = []
    tools: dict[object, str] = {}
    for number, message in enumerate(sent.request.messages, start=1):
        for block in message["content"]:
            if block.get("type") == "tool_use":
                tools[block.get("id")] = str(block.get("name"))
            tool = tools.get(block.get("id") or block.get("tool_use_id"), "")
            parts.append(Part(len(parts) + 1, number, message["role"], block, tool))
    return parts


def tools_of(sent: Sent) -> list[Offered]:
    return [
        Offered(
            each["name"],
            Excerpt("tools", each["description"]),
            Excerpt("tools", as_json(each["input_schema"])),
        )
        for each in sent.request.tools[:MOST_TOOLS]
    ]


def whole_part(sent: Sent, name: str) -> tuple[str, str]:
    """Its heading, and all of its text, masked."""
    match name:
        case "body":
            return _("Request body"), masked(as_json(sent.body))
        case "system":
            return _("System prompt"), masked(sent.request.system)
        case "tools":
            return _("Tools"), masked(as_json(sent.request.tools))
        case "schema":
            return _("Schema of the answer"), masked(as_json(sent.request.schema))
    if part := next((each for each in parts_of(sent) if str(each.number) == name), None):
        return _("Part of message %(number)s") % {"number": part.message}, part.excerpt.text
    raise NotFound(_("This prompt has no such part."))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
