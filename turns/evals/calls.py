"""The calls that an agent asked for in a turn, and whether one is the call that a check names."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tools.base import canonical
from tools.base.errors import Refused
from tools.base.text import shorten
from tools.declaration.registry import loaded_tools
from tools.declaration.schemas import Schema, at
from turns.evals.expectations import CallCheck
from turns.evals.values import is_same, leaves, named_by
from turns.models import AgentPlanItem, AgentTurn, ItemKind

REFUSALS = ("invalid_arguments", "tool_not_permitted")
MOST_SHOWN = 6


@dataclass(frozen=True)
class Call:
    item: AgentPlanItem
    arguments: dict[str, str]
    """As the agent asked, with defaults filled in. The item's own may be a reviewer's edit."""

    @property
    def tool(self) -> str:
        return self.item.tool

    @property
    def was_refused(self) -> bool:
        return self.item.error_code in REFUSALS

    @property
    def writes(self) -> bool:
        return self.tool not in loaded_tools or loaded_tools[self.tool].writes

    def __str__(self) -> str:
        return in_words(self.tool, self.arguments)

    def fits(self, check: CallCheck) -> bool:
        return self.tool == check.tool and not self.differences(check)

    def differences(self, check: CallCheck) -> list[str]:
        """In words that are stored."""
        found, covered, given = [], set(), self.arguments
        for name, wanted in check.arguments.items():
            paths = named_by(name, given)
            same = [path for path in paths if is_same(wanted, given[path], path, self._schema)]
            covered.update(same or paths)
            if not paths:
                found.append(f"{name} was missing, not {quoted(wanted)}")
            elif not same:
                found.append(f"{name} was {quoted(given[paths[0]])}, not {quoted(wanted)}")
        others = [path for path in given if check.exact and path not in covered]
        return found + [
            f"{path} was {quoted(given[path])} and was not expected"
            for path in others
            if not self._is_default(path)
        ]

    @property
    def _schema(self) -> Schema | None:
        return loaded_tools[self.tool].parameters.schema if self.tool in loaded_tools else None

    def _is_default(self, path: str) -> bool:
        *parents, last = path.split(".")
        holders = at(self._schema, parents) if self._schema else []
        fields = (each.get("properties", {}).get(last, {}) for each in holders)
        defaults = [leaves([each["default"]]).get("0") for each in fields if "default" in each]
        return self.arguments[path] in defaults


def calls_in(turn: AgentTurn, items: Iterable[AgentPlanItem]) -> list[Call]:
    """A model's questions and tasks are calls too, whatever kind of step they became."""
    made = [item for item in items if item.kind == ItemKind.TOOL or item.proposed_by]
    with turn.session.vault():
        return [Call(item, leaves(_asked(item))) for item in made]


def _asked(item: AgentPlanItem) -> object:
    proposed = None
    try:
        proposed = canonical.loads(item.proposed_text)
        if tool := loaded_tools.get(item.tool):
            return json.loads(tool.parameters.normalize(proposed))
    except Refused:
        pass
    return proposed if isinstance(proposed, dict) else {}


def in_words(tool: str, arguments: dict[str, str]) -> str:
    shown = [f"{shorten(name, 80)}={quoted(text, 60)}" for name, text in arguments.items()]
    return f"{tool}({', '.join(shown if len(shown) <= MOST_SHOWN else [*shown[:MOST_SHOWN], '…'])})"


def quoted(text: str, length: int = 160) -> str:
    return json.dumps(shorten(text, length), ensure_ascii=False)
