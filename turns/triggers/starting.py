"""Submitting a turn in a trigger's name."""

from collections.abc import Collection, Mapping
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
    agent = Agent.objects.select_related("team").filter(name=trigger.agent).first()
    if agent is None:
        raise unknown_agent(trigger.agent)
    account = program_account(kind, name, team=agent.team)
    if not account.has_role(Role.STAFF):
        refusal = _("The account %(name)s is turned off, or no longer has the staff role.")
        raise Forbidden(refusal % {"name": account.username}, code="trigger_off")
    requester = _named(trigger.requester) if trigger.requester else account
    caller = by or account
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


def _named(username: str) -> User:
    if person := User.objects.filter(username=username).first():
        return person
    message = _("Its requester, %(name)s, has no account.") % {"name": username}
    raise Forbidden(message, code="trigger_off")
