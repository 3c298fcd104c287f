from uuid import UUID

from django.utils.translation import gettext as _

from approvals.models import User
from tools.base.errors import Invalid
from tools.base.text import storable
from turns.actions.lookups import find_turn, require_operator
from turns.engine.events import record
from turns.engine.locks import changing
from turns.models import Agent, AgentTurn, Event


def assign(turn_id: UUID, *, actor: User, owner: str) -> AgentTurn:
    """Make the user with this name the one who answers for the turn."""
    require_operator(find_turn(turn_id, actor), actor, to=_("change a turn's owner"))
    user = User.objects.filter(username=storable(owner)).first()
    if not (user and user.roles and Agent.objects.visible_to(user).filter(versions__turns=turn_id)):
        raise Invalid.field("owner", _("Name an active user who has a role in the agent's team."))
    with changing(turn_id) as turn:
        if turn.owner_id != user.pk:
            turn.owner = user
            record(turn, Event.OWNER_CHANGED, actor=actor, owner=user.pk)
    return turn
