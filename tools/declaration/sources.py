"""Tools that can change, or be out of reach, while we run."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from django.dispatch import Signal

from tools.declaration.tool import AnyTool

tools_changed = Signal()
"""A source now describes its tools differently. It is sent outside of any transaction."""


@dataclass(frozen=True)
class SourceState:
    name: str
    transport: str
    problem: str
    """Why it could not be reached. Empty if it could."""
    checked_at: datetime | None
    tools: Mapping[str, AnyTool]
    """As last listed. They stay while it is out of reach, for the rules and the screens."""
    left_out: Mapping[str, str]
    """By name, why a tool that was listed or asked for is not among `tools`."""
    changed: frozenset[str]
    """Those that are no longer as we first saw them, or that it has added since."""
    cautions: Mapping[str, str]
    fingerprints: Mapping[str, str]

    def why_off(self, name: str) -> str:
        return self.left_out.get(name) or self.problem


class ToolSource(ABC):
    """It answers for every name that begins with its own and two underscores.

    A toolkit hands it over among its tools, where it goes by a name like `git__*`.
    """

    def __init__(self, prefix: str, *, timeout: float) -> None:
        self.prefix, self.name = prefix, f"{prefix}__*"
        self.timeout = timeout
        """The most seconds that `confirm` takes."""

    @property
    @abstractmethod
    def state(self) -> SourceState:
        """What is known. Reading it is cheap, and asks nobody."""

    @abstractmethod
    async def confirm(self, *, is_for_approval: bool) -> None:
        """Bring `state` up to date before a call. Raise Retryable if it is out of reach."""

    @abstractmethod
    def look_again(self, *, wait: float = 0) -> None:
        """Update `state` on a thread, if that is due. Never call it in a process that forks."""
