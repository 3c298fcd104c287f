"""Checking at the start that each webhook and schedule fits its agent.

A fault in the home's own files stops the start. What was done in the console never does, or
nobody could open the console to undo it: that is a warning.
"""

import logging
from collections.abc import Iterator, Mapping

from agentops.home.config import FILE
from agentops.home.errors import HomeError
from approvals.people.programs import program_account
from tools.base.errors import Refused, suggestion
from tools.base.secrets import new_wrapped_key, opened
from tools.base.text import visible
from turns.actions.submit import normalize_input
from turns.models import Agent, AgentKind, AgentVersion
from turns.planners.model.form import ATTACHMENTS
from turns.triggers.schedules.settings import ScheduleSettings
from turns.triggers.settings import TriggerSettings
from turns.triggers.webhooks.settings import WebhookSettings

logger = logging.getLogger(__name__)

UNKNOWN = (
    "There is no agent named '{}'.{} If it is to be made in the console, do that before you add "
    "this table."
)


def load_triggers(triggers: Mapping[str, TriggerSettings]) -> None:
    """Call it in the transaction that publishes the home's agents, after them."""
    for key, trigger in triggers.items():
        agent = _agent(key, trigger.agent)
        for fault in _misfits(trigger, agent.current_version):
            if agent.source:
                raise HomeError(FILE, f"{key}: {fault}")
            logger.warning("%s: %s: %s", FILE, key, fault)
        table, _, name = key.partition(".")
        # Now, so that an admin can turn it off before its first turn.
        program_account(table.removesuffix("s"), name, team=agent.team)


def _agent(key: str, name: str) -> Agent:
    if agent := Agent.objects.filter(name=name).select_related("current_version", "team").first():
        return agent
    known = Agent.objects.exclude(current_version=None).values_list("name", flat=True)
    raise HomeError(FILE, f"{key}.agent: {UNKNOWN.format(name, suggestion(name, known))}")


def _misfits(trigger: TriggerSettings, version: AgentVersion | None) -> Iterator[str]:
    if version is None:
        yield f"The agent {trigger.agent} is retired, or its file is gone."
    elif isinstance(trigger, WebhookSettings):
        yield from _webhook_misfits(trigger, version)
    elif isinstance(trigger, ScheduleSettings):
        try:
            with opened(new_wrapped_key()):
                normalize_input(version, trigger.message, trigger.input)
        except Refused as fault:
            yield f"It does not fit the agent {trigger.agent}. {fault}"


def _webhook_misfits(hook: WebhookSettings, version: AgentVersion) -> Iterator[str]:
    """The values come with each delivery, so only their names can be checked."""
    given, schema = [*(hook.input or ()), *hook.constants], version.schema
    if schema is None:
        if hook.input is not None and not (given or hook.message.strip()):
            yield f"It gives the agent {hook.agent} nothing to do. Set message or input."
        return
    known = [*schema.get("properties", ())]
    known += [ATTACHMENTS] if version.kind == AgentKind.MODEL else []
    for name in (each for each in given if each not in known):
        yield f"The agent {hook.agent} has no field '{visible(name)}'.{suggestion(name, known)}"
    for name in schema.get("required", ()):
        if hook.input is not None and name not in given:
            yield f"The agent {hook.agent} needs '{name}'. Add it to input or constants."
