"""An exact action, and the hash that binds an approval to it."""

import hashlib
from dataclasses import dataclass

from tools.base import canonical
from tools.declaration.tool import AnyTool
from tools.declaration.wording import Wording
from tools.previews.drawing import Drawn

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Action:
    tool: str
    tool_version: str
    mode: str
    arguments_text: str
    facts_text: str
    wording: Wording
    irreversible: bool
    hash: str
    preview: Drawn | None = None
    """Derived from the rest, and so not hashed."""

    @classmethod
    def of(cls, tool: AnyTool, arguments_text: str, facts_text: str, *, salt: str) -> "Action":
        return cls(
            tool=tool.name,
            tool_version=tool.version,
            mode=tool.mode,
            arguments_text=arguments_text,
            facts_text=facts_text,
            wording=tool.wording.filled(tool.parameters.parse(arguments_text)),
            irreversible=tool.irreversible,
            hash=action_hash(salt, tool.name, tool.version, arguments_text, facts_text),
        )


def action_hash(salt: str, tool: str, version: str, arguments_text: str, facts_text: str) -> str:
    # A JSON array keeps the parts apart, so that no text can move from one into the next.
    parts = [FORMAT_VERSION, salt, tool, version, arguments_text, facts_text]
    return hashlib.sha256(canonical.spell(parts).encode()).hexdigest()
