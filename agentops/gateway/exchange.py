"""One tools/call in three short parts, so that the wait between them holds no thread."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agentops.gateway.answers import Answer, answer_for
from agentops.gateway.listing import OWN_PARAMETERS
from approvals.models import User
from tools.base import canonical
from tools.base.errors import Conflict
from turns.actions.cancel import cancel
from turns.gateway import calling
from turns.gateway.serving import CANCEL, REPEAT
from turns.gateway.standing import Standing


@dataclass(frozen=True)
class Caller:
    user: User
    origin: str
    """Where links to the console begin."""


@dataclass(frozen=True)
class Exchange:
    caller: Caller
    handle: str
    is_earlier: bool = False
    offset: int = 0

    def is_at_rest(self) -> bool:
        return self._standing().is_at_rest

    def answer(self) -> Answer:
        standing, origin = self._standing(), self.caller.origin
        answer = answer_for(standing, origin=origin, is_earlier=self.is_earlier, offset=self.offset)
        calling.hand_over(standing.turn)
        return answer

    def _standing(self) -> Standing:
        return Standing.of(calling.find_call(self.handle, caller=self.caller.user))


def begin(caller: Caller, name: str, arguments: Mapping[str, Any]) -> Exchange:
    if name not in OWN_PARAMETERS:
        made = calling.call(name, arguments, caller=caller.user)
        return Exchange(caller, str(made.turn.pk), is_earlier=not made.is_new)
    given = OWN_PARAMETERS[name].parse(canonical.dumps(arguments))
    if name == REPEAT:
        made = calling.repeat(given["handle"], caller=caller.user)
        return Exchange(caller, str(made.turn.pk), is_earlier=not made.is_new)
    turn = calling.find_call(given["handle"], caller=caller.user)
    if name == CANCEL:
        with suppress(Conflict):  # It has ended, and the answer says how.
            cancel(turn.pk, actor=caller.user, reason="Its caller withdrew it.")
    return Exchange(caller, str(turn.pk), offset=given.get("offset", 0))
