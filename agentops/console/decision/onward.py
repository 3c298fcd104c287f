"""From one request to the next, without deciding that one unseen."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from approvals.models import ApprovalDecision, ApprovalRequest, User
from approvals.requests.visibility import awaiting, visible_requests
from tools.base import clock
from tools.base.errors import Conflict

DOUBLE_CLICK = timedelta(seconds=1)


def following(request: ApprovalRequest, viewer: User) -> ApprovalRequest | None:
    """The next in the inbox's order, and after the last the first. So one can skip a request."""
    others = awaiting(viewer).exclude(subject=request.subject).exclude(editor=viewer)
    others = others.only("summary").order_by("expires_at", "pk")
    at = request.expires_at
    later = others.filter(Q(expires_at__gt=at) | Q(expires_at=at, pk__gt=request.pk))
    return later.first() or others.first()


def address_after(decided: ApprovalRequest, viewer: User) -> str:
    """The next request's page, which names this one. With nothing left, this one's receipt."""
    if upcoming := following(decided, viewer):
        return f"{reverse('admin:request', args=[upcoming.pk])}?after={decided.pk}"
    return reverse("admin:request", args=[decided.pk])


def previous_decision(viewer: User, key: str) -> ApprovalDecision | None:
    """Only their own, so that a link cannot make a page claim a decision that nobody made."""
    try:
        requests = visible_requests(viewer).filter(pk=UUID(key))
    except ValueError:
        return None
    return (
        viewer.decisions.filter(request__in=requests).select_related("request__link__item").last()
    )


def check_deliberate(previous: ApprovalDecision | None) -> None:
    """The second half of a double click can land on the page that the first half led to."""
    if previous and clock.now() - previous.created_at < DOUBLE_CLICK:
        message = _("That came straight after your last decision. Read this one, then approve it.")
        raise Conflict(message, code="too_quick")
