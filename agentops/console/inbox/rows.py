"""A reviewer's requests, in the order in which they matter."""

from agentops.presenting.decision.progress import PROGRESS
from approvals.models import ApprovalRequest, User
from approvals.models.request import RequestQuerySet
from approvals.requests.visibility import awaiting, decidable_by


def waiting_for(reviewer: User) -> RequestQuerySet:
    return _rows(awaiting(reviewer)).order_by("expires_at", "pk")


def with_others(reviewer: User) -> RequestQuerySet:
    """Pending, but the reviewer has approved already, or their stage is yet to come."""
    others = _rows(decidable_by(reviewer)).pending().exclude(pk__in=awaiting(reviewer))
    return others.order_by("expires_at", "pk")


def closed_for(reviewer: User) -> RequestQuerySet:
    pending = ApprovalRequest.objects.pending()
    return _rows(decidable_by(reviewer)).exclude(pk__in=pending).order_by("-created_at", "pk")


def _rows(requests: RequestQuerySet) -> RequestQuerySet:
    rows = requests.select_related("requester", "owner").prefetch_related(*PROGRESS)
    return rows.defer("arguments_text", "facts_text")
