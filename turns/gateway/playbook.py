"""The agent `gateway`. Its checks run on every resume, however its turn came to be."""

from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import Field

from tools.base.errors import Invalid
from tools.base.text import shorten, visible
from tools.declaration.parameters import Parameters, typed_parameters
from turns.engine.interrupts import Failed
from turns.engine.labels import add_labels, labels_in
from turns.engine.steps import Steps
from turns.gateway.serving import is_listed, labels_of, successor_key
from turns.planners.playbook.declaration import Playbook
from turns.planners.playbook.errors import Rejected, StepFailed
from turns.planners.playbook.run import Run


class CheckedCall(dict[str, Any]):
    """An input whose secrets are sealed, and that repeats no earlier call by accident."""


class _OnlyChecked(Parameters):
    """No form, API call, batch or trigger can make a `CheckedCall`."""

    def normalize(self, arguments: object) -> str:
        if not isinstance(arguments, CheckedCall):
            raise Invalid(_("This agent takes calls only from MCP clients, at /mcp."))
        return super().normalize(arguments)


def gateway(
    run: Run,
    tool: Annotated[str, Field(title="Tool")],
    arguments: Annotated[dict[str, Any], Field(title="Arguments")],
) -> str:
    """Runs the tool calls that outside agents make at /mcp. It takes no other tasks."""
    try:
        run.call(tool, **arguments)
    except (Rejected, StepFailed) as error:
        return error.reason
    return run.last.summary  # Not the result, which may be large or sensitive.


class GatewayPlaybook(Playbook):
    def __init__(self, *, team: str) -> None:
        super().__init__(gateway, team=team)
        self.parameters = _OnlyChecked(self.name, typed_parameters(gateway)[1:])

    def prepare(self, steps: Steps) -> None:
        turn, tool = steps.turn, steps.turn.input["tool"]
        if turn.is_replay or any(item.is_settled for item in steps.items):
            return  # Nothing can run.
        if not is_listed(tool):  # Failing withdraws its request, and leaves a doubt to an operator.
            error = f"The gateway does not serve '{visible(shorten(tool, 64))}'."
            raise Failed("tool_not_permitted", error)
        if turn.session.turns.filter(idempotency_key=successor_key(turn)).exists():
            error = "Its caller has since asked for this again, so a retry could do it twice."
            raise Failed("replaced", error)
        if missing := labels_of(turn.requester) - labels_in(turn.session_id):
            steps.journal.write(lambda: add_labels(turn, missing))
