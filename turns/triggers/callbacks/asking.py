"""Naming a callback for a turn. Nobody but the settings can give a URL."""

from collections.abc import Callable

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from approvals.models import User
from tools.base.errors import Invalid, KeyReused, suggestion
from turns.actions.submit import Submission
from turns.models import AgentTurn
from turns.models.callback import Callback


class UnusableCallback(Invalid):
    """There is none of that name, or it is not for this agent or this caller."""


def ask_for_callback(turn: AgentTurn, name: str, *, caller: User | None = None) -> None:
    """Call it in the transaction that submits the turn. A trigger has no `caller`."""
    usable = [
        each
        for each, table in settings.CALLBACKS.items()
        if table.serves(turn.version.agent.name)
        and (caller is None or table.admits(caller.username))
    ]
    if name not in usable:  # The name is not quoted, as it may be a URL with a secret in it.
        message = _("Name a [callbacks.NAME] table that you may use with this agent, not a URL.")
        raise UnusableCallback.field("callback", message + suggestion(name, usable))
    Callback.objects.create(turn=turn, name=name)


def with_callback(name: str, submit: Callable[[], Submission]) -> Submission:
    """Submit, and ask for the callback `name`, if any. A repeat must name what the first did."""
    if name:
        with transaction.atomic():  # Or the turn could end before it has its callback.
            submission = submit()
            if submission.is_new:
                ask_for_callback(submission.turn, name, caller=submission.turn.submitted_by)
    else:
        submission = submit()
    if not submission.is_new and name != _name_on(submission.turn):
        raise KeyReused(_("That idempotency key was already used for a different request."))
    return submission


def _name_on(turn: AgentTurn) -> str:
    return Callback.objects.filter(turn=turn).values_list("name", flat=True).first() or ""
