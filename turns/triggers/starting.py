"""Submitting a turn in a trigger's name."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.programs import program_account
from tools.base.errors import Forbidden
from turns.actions.submit import Submission, submit, unknown_agent
from turns.models import Agent
from turns.triggers.callbacks.asking import ask_for_callback
from turns.triggers.settings import TriggerSettings


@dataclass(frozen=True)
class Parties:
    agent: Agent
    account: User
    """The trigger's own. It submits every turn, also in a named requester's name."""
    requester: User

    @property
    def form(self) -> dict[str, Any]:
        """The schema of each of the agent's fields."""
        version = self.agent.current_version
        return dict((version.schema or {}).get("properties", {})) if version else {}

    def lock(self) -> None:
        """Until the transaction ends, this trigger's other callers wait here."""
        User.objects.select_for_update(no_key=True).get(pk=self.account.pk)


def start_turn(
    kind: str,
    name: str,
    trigger: TriggerSettings,
    *,
    session_key: str,
    idempotency_key: str,
    message: str = "",
    input: Mapping[str, Any] | None = None,
    labels: Collection[str] = (),
    by: User | None = None,
) -> Submission:
    """`kind` is "webhook" or "schedule". Whoever sets it off `by` hand cannot approve its steps."""
    parties = parties_to(kind, name, trigger)
    requester, caller = parties.requester, by or parties.account
    with transaction.atomic():
        submission = submit(
            trigger.agent,
            session_key=session_key,
            requester=requester,
            proxy=None if caller == requester else caller,
            message=message,
            input=input,
            idempotency_key=idempotency_key,
            labels=labels,
        )
        if submission.is_new and trigger.callback:
            ask_for_callback(submission.turn, trigger.callback)
    return submission


def parties_to(kind: str, name: str, trigger: TriggerSettings) -> Parties:
    """It may make the account, which takes the trail's lock: call it before locking a session."""
    agents = Agent.objects.select_related("team", "current_version")
    if (agent := agents.filter(name=trigger.agent).first()) is None:
        raise unknown_agent(trigger.agent)
    account = program_account(kind, name, team=agent.team)
    named = User.objects.filter(username=trigger.requester).first() if trigger.requester else None
    fault = account_fault(account)
    if trigger.requester:
        fault = fault or requester_fault(trigger.requester, named, agent)
    if fault:
        raise Forbidden(fault, code="trigger_off")
    return Parties(agent, account, named or account)


def account_fault(account: User) -> str:
    if account.has_role(Role.STAFF):
        return ""
    fault = _("The account %(name)s is turned off, or no longer has the staff role.")
    return fault % {"name": account.username}


def requester_fault(username: str, person: User | None, agent: Agent) -> str:
    if person is None:
        return _("Its requester, %(name)s, has no account.") % {"name": username}
    teams = {None, *(each.pk for each in person.groups.all())}
    if person.has_role(Role.STAFF) and (person.is_superuser or agent.team_id in teams):
        return ""
    fault = _("Its requester, %(name)s, is not a member of staff who may use this agent.")
    return fault % {"name": username}
