"""The step that a changed playbook asks for, beside the one in its journal."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tools.base import canonical
from turns.models import AgentPlanItem, AgentTurn

# What the code now asks for is no step of the turn, so only the error has it.
STATED = re.compile(
    r"Step (?P<ordinal>\d+) was recorded as .*?, but the playbook now "
    r"(ends before it|asks for (?P<tool>\S+) (?P<arguments>.*))\. (?P<advice>Restore .*)",
    re.DOTALL,
)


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
    advice: str


def mismatch_of(turn: AgentTurn, items: Sequence[AgentPlanItem]) -> Mismatch | None:
    stated = STATED.fullmatch(turn.error) if turn.error_code == "playbook_changed" else None
    if stated is None or not turn.waiting_for:
        return None
    item, tool = items[int(stated["ordinal"]) - 1], stated["tool"]
    before, after = _by_name(item.proposed_text, stated["arguments"] or "{}")
    rows = [Difference(name, _at(before, name), _at(after, name)) for name in {**before, **after}]
    called = Difference("step", [item.tool], [tool] if tool else [])
    return Mismatch(item.ordinal, [called, *rows], not tool, stated["advice"])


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
