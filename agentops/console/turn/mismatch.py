"""The step that a changed playbook asks for, beside the one in its journal."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from tools.base import canonical
from turns.models import AgentPlanItem, AgentTurn
from turns.planners.playbook.changes import CodeChange


@dataclass(frozen=True)
class Difference:
    name: str
    before: list[object]
    after: list[object]
    """Each has one value, or none where it is absent."""

    @property
    def is_same(self) -> bool:
        return canonical.spell(self.before) == canonical.spell(self.after)


@dataclass(frozen=True)
class Mismatch:
    ordinal: int
    rows: list[Difference]
    ends_early: bool


def mismatch_of(turn: AgentTurn, items: Sequence[AgentPlanItem]) -> Mismatch | None:
    is_changed = turn.error_code == "playbook_changed" and turn.waiting_for
    if not is_changed or (change := CodeChange.told_by(turn.error, items)) is None:
        return None
    item, tool = change.recorded, change.tool
    before, after = _by_name(item.proposed_text, change.arguments_text or "{}")
    rows = [Difference(name, _at(before, name), _at(after, name)) for name in {**before, **after}]
    called = Difference("step", [item.tool], [tool] if tool else [])
    return Mismatch(item.ordinal, [called, *rows], not tool)


def _by_name(*texts: str) -> list[dict[str, object]]:
    """Long arguments are cut short in the error, and can then be compared only as text."""
    try:
        values = [json.loads(text) for text in texts]
    except ValueError:
        values = [None]
    if all(isinstance(each, dict) for each in values):
        return values
    return [{"arguments": text[:2000]} for text in texts]


def _at(values: dict[str, object], name: str) -> list[object]:
    return [values[name]] if name in values else []
