"""All that a rule may ask about. What costs a query is a function, called only if needed."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from approvals.rules.spec import RuleSpec
from tools.declaration.own_rule import OwnRule


@dataclass(frozen=True)
class Earlier:
    """A call that has begun, and is not known to have done nothing."""

    arguments: dict[str, Any]
    facts: dict[str, Any]
    requester: int


History = Callable[[RuleSpec, float, str], Iterable[Earlier]]
"""The earlier calls that a rule covers, within so many seconds. Each of those that matter holds
the third argument in the JSON of its arguments or facts, which may be used to narrow the search."""


@dataclass(frozen=True)
class Call:
    agent: str
    tool: str
    mode: str
    arguments: dict[str, Any]
    facts: dict[str, Any] = field(default_factory=dict)
    schema: dict[str, Any] = field(default_factory=dict)
    is_external: bool = False
    is_private: bool = False
    own_rule: OwnRule | None = None
    team: str = ""
    requester: int = 0
    groups: Callable[[], Collection[str]] = tuple
    labels: Callable[[], Collection[str]] = tuple
    history: History = lambda rule, seconds, hint: ()
