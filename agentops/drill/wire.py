"""The line between the tools and the helpdesk, on which a drill listens and can lose an answer."""

import json
import os
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agentops.demo import helpdesk

CRM, OUTBOX = "add_note", "send"


@dataclass(frozen=True)
class Write:
    """A request that reached the helpdesk, whether or not that made anything of it."""

    system: str
    ticket: str
    key: str
    process: int


class Wire:
    """Its state is in files, which the drill and the workers share."""

    def __init__(self, var: Path) -> None:
        self._log, self._silence = var / "writes.jsonl", var / "silence"

    def tap(self) -> None:
        """For the scratch home's own processes, which call it as they load its toolkits."""
        for system in (CRM, OUTBOX):
            setattr(helpdesk, system, self._tapped(system))

    def writes(self, system: str, ticket: str) -> list[Write]:
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        every = (Write(**json.loads(line)) for line in lines)
        return [each for each in every if (each.system, each.ticket) == (system, ticket)]

    def lose_next_answer(self) -> None:
        """The next write is committed, and its caller never hears of it."""
        self._silence.touch()

    def mend(self) -> None:
        self._silence.unlink(missing_ok=True)

    def _tapped(self, system: str) -> Callable[..., Any]:
        deliver = getattr(helpdesk, system)

        def tapped(ticket: str, **fields: str) -> Any:
            key = fields.get("key") or fields["reference"]
            with self._log.open("a") as log:
                log.write(json.dumps(asdict(Write(system, ticket, key, os.getpid()))) + "\n")
            answer = deliver(ticket, **fields)
            if self._silence.exists():
                self.mend()
                threading.Event().wait()
            return answer

        return tapped
