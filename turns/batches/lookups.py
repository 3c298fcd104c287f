from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.models import Role, User
from tools.base.errors import Conflict, Forbidden, NotFound
from turns.models import Agent
from turns.models.batch import Batch


def visible_batches(user: User) -> QuerySet[Batch]:
    if not (user.has_role(Role.STAFF) or user.has_role(Role.OPERATOR)):
        raise Forbidden(_("You need the staff or operator role to see batches."))
    return Batch.objects.visible_to(user).select_related("agent", "owner")


def find_batch(batch_id: UUID, user: User) -> Batch:
    """Whoever may see a batch may steer it."""
    batches = Batch.objects.visible_to(user).select_related("agent", "owner")
    if batch := batches.filter(pk=batch_id).first():
        return batch
    raise _missing()


def lock_batch(batch_id: UUID) -> Batch:
    """Every change to a batch or its rows holds this. Lock it before any session or turn."""
    if batch := Batch.objects.select_for_update(no_key=True).filter(pk=batch_id).first():
        return batch
    raise _missing()


def operates(batch: Batch, user: User) -> bool:
    agents = Agent.objects.visible_to(user)
    return user.has_role(Role.OPERATOR) and agents.filter(pk=batch.agent_id).exists()


def require_draft(batch: Batch) -> None:
    if not batch.is_draft:
        raise already_started()


def already_started() -> Conflict:
    return Conflict(_("This batch has already started."), code="batch_started")


def require_started(batch: Batch) -> None:
    if batch.is_draft:
        raise Conflict(_("This batch has not started."), code="batch_not_started")


def _missing() -> NotFound:
    return NotFound(_("There is no such batch, or you may not see it."))
