from uuid import UUID

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Invalid
from tools.base.text import storable
from turns.actions.lookups import find_turn
from turns.engine.events import record
from turns.engine.locks import changing
from turns.models import AgentTurn, Event


def assign(turn_id: UUID, *, actor: User, owner: str) -> AgentTurn:
    """Make the user with this name the one who answers for the turn."""
    find_turn(turn_id, actor)
    require_role(actor, Role.OPERATOR, to="change a turn's owner")
    user = User.objects.filter(username=storable(owner)).first()
    if user is None or not user.roles:
        raise Invalid.field("owner", "Name an active user who has a role.")
    with changing(turn_id) as turn:
        if turn.owner_id != user.pk:
            turn.owner = user
            record(turn, Event.OWNER_CHANGED, actor=actor, owner=user.pk)
    return turn
