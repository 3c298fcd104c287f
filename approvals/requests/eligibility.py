"""Who may see a request, and who may decide it."""

from django.db.models import Q, QuerySet

from approvals.models import ApprovalRequest, Role, User, Verdict
from approvals.models.request import RequestQuerySet
from tools.base.errors import Forbidden


def refusal(request: ApprovalRequest, user: User, verdict: Verdict) -> Forbidden | None:
    """Why this person may not give this verdict, if they may not. Superusers are no exception."""
    if not user.has_role(Role.REVIEWER):
        return Forbidden("Only a reviewer can decide this.", code="not_a_reviewer")
    if user.pk == request.requester_id:
        message = "You asked for this, so another reviewer must decide it."
        return Forbidden(message, code="own_request")
    if user.pk in request.editor_ids and verdict == Verdict.APPROVE:
        return Forbidden("You edited this, so another reviewer must approve it.", code="own_edit")
    return None


def reviewers() -> QuerySet[User]:
    holds_role = Q(user_roles__role=Role.REVIEWER) | Q(is_superuser=True)
    return User.objects.filter(holds_role, is_active=True).distinct()


def approvers(request: ApprovalRequest) -> QuerySet[User]:
    """Everyone who could approve the request now."""
    return reviewers().exclude(pk__in=[request.requester_id, *request.editor_ids])


def decidable_by(user: User) -> RequestQuerySet:
    """The requests that are, or were, this person's to decide."""
    if not user.has_role(Role.REVIEWER):
        return ApprovalRequest.objects.none()
    return ApprovalRequest.objects.exclude(requester=user)


def visible_requests(user: User) -> RequestQuerySet:
    if user.has_role(Role.OPERATOR) or user.has_role(Role.REVIEWER):
        return ApprovalRequest.objects.all()
    return ApprovalRequest.objects.filter(requester=user)
