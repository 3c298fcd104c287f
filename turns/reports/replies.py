"""What people may read of a model call. The rest is the provider's blocks, with its thinking."""

import json
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import UUID

from approvals.models import User
from tools.base import canonical
from tools.base.errors import Invalid
from turns.models import AgentKind, AgentTurn

LONGEST_STRUCTURE = 50_000


@dataclass(frozen=True)
class StoredReply:
    text: str = ""
    output_text: str = ""
    """The JSON that was read out of it, if a schema asked for some."""
    repair: str = ""
    """What the model was told of an answer that did not follow the schema."""
    answered_by: str = ""
    stop_reason: str = ""
    usage: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, result_text: str) -> Self:
        """All is blank until the call has succeeded, and after an erasure."""
        stored = json.loads(result_text or "null") or {}
        return cls(
            text=stored.get("text", ""),
            output_text=stored.get("output") or "",
            repair=stored.get("repair", ""),
            answered_by=stored.get("answered_by", ""),
            stop_reason=stored.get("stop_reason", ""),
            usage=stored.get("usage", {}),
        )

    @property
    def structure(self) -> Any:
        return structure_of(self.output_text)


def structure_of(text: str) -> Any:
    """The object or list that this text is, if it is one and is small enough to lay out."""
    if len(text) > LONGEST_STRUCTURE or not text.startswith(("{", "[")):
        return None
    try:
        canonical.loads(text)  # It refuses a repeated key, which a layout would hide.
    except Invalid:
        return None
    return json.loads(text)


def structured_output(turn: AgentTurn) -> Any:
    """A playbook's, or that of a model that was given a schema."""
    if turn.kind == AgentKind.MODEL:
        brief = turn.brief
        if not (brief.schema if brief.is_task else turn.version.output_schema):
            return None
    return structure_of(turn.output_text)


def may_read_summaries(session_id: UUID, viewer: User) -> bool:
    """A summary retells earlier turns, so it is only for those who may see them all."""
    turns = AgentTurn.objects.filter(session=session_id)
    return turns.count() == turns.visible_to(viewer).count()
