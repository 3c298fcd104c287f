"""Whose turns a person's figures are about."""

from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Invalid
from turns.models import Agent


def watched_agents(user: User) -> list[Agent]:
    """Only an operator sees every turn of an agent, so any other total would give some away."""
    require_role(user, Role.OPERATOR, to=_("see the dashboard"))
    return list(Agent.objects.visible_to(user).only("name"))


def chosen_ids(agents: list[Agent], name: str) -> list[int]:
    ids = [agent.pk for agent in agents if name in ("", agent.name)]
    if name and not ids:
        raise Invalid.field("agent", _("There is no such agent, or you may not see it."))
    return ids
