"""What an operator does: see their teams' callbacks, and retry one that failed."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from approvals.people.accounts import require_role
from approvals.people.teams import in_teams_of
from tools.base import clock
from tools.base.errors import Conflict, NotFound
from turns.models.callback import Callback, CallbackStatus
from turns.triggers.callbacks.queueing import send_at


def visible_callbacks(user: User) -> QuerySet[Callback]:
    """Newest first."""
    require_role(user, Role.OPERATOR, to=_("see callbacks"))
    ours = Callback.objects.filter(in_teams_of(user, "turn__version__agent__team"))
    return ours.select_related("ending").order_by("-created_at", "-id")


def find_callback(callback_id: UUID, user: User) -> Callback:
    if callback := visible_callbacks(user).filter(pk=callback_id).first():
        return callback
    raise NotFound(_("There is no such callback, or you may not see it."))


@transaction.atomic
def retry_callback(callback_id: UUID, *, actor: User) -> Callback:
    """It keeps its id, and gets its whole time for retries again."""
    require_role(actor, Role.OPERATOR, to=_("retry a callback"))
    find_callback(callback_id, actor)
    callback = Callback.objects.select_for_update().get(pk=callback_id)
    if callback.status != CallbackStatus.FAILED:
        raise Conflict(_("Only a callback that failed can be retried."), code="not_retryable")
    callback.move_to(CallbackStatus.QUEUED)
    send_at(callback, clock.now())
    record_change(Change.DELIVERY_RETRIED, callback.name, actor=actor, callback=str(callback.pk))
    return callback
