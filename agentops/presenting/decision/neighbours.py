"""Other actions on the same target, and what they may do to a request's facts."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import F, Q

from approvals.models import ApprovalRequest, RequestStatus, User
from approvals.models.request import RequestQuerySet
from approvals.requests.visibility import visible_requests
from tools.base import clock
from turns.models import ItemStatus

RECENT = timedelta(days=30)
MOST_LISTED = 8
UNFINISHED = (ItemStatus.PLANNED, ItemStatus.PROPOSED, ItemStatus.RUNNING, ItemStatus.IN_DOUBT)


def recent_requests(viewer: User) -> RequestQuerySet:
    """Those that are pending, and those that were decided lately."""
    now = clock.now()
    return visible_requests(viewer).filter(
        Q(status=RequestStatus.PENDING, expires_at__gt=now)
        | Q(status__in=[RequestStatus.APPROVED, RequestStatus.REJECTED], closed_at__gt=now - RECENT)
    )


@dataclass
class Neighbours:
    request: ApprovalRequest
    viewer: User

    @cached_property
    def listed(self) -> list[ApprovalRequest]:
        """Pending ones first, so that history cannot crowd them out."""
        others = self._others.select_related("requester", "link__item", "grant")
        order = F("closed_at").desc(nulls_first=True)
        return list(others.order_by(order, "-created_at")[:MOST_LISTED])

    @cached_property
    def has_unfinished(self) -> bool:
        return self._any(link__item__status__in=UNFINISHED)

    @cached_property
    def has_run_since(self) -> bool:
        """Whether one ran after this request's facts were read."""
        since = self.request.created_at
        return self._any(link__item__status=ItemStatus.COMMITTED, link__item__ended_at__gt=since)

    def _any(self, **step: object) -> bool:
        rivals = self._others.exclude(status=RequestStatus.REJECTED)
        return bool(self.listed) and rivals.filter(**step).exists()

    @cached_property
    def _others(self) -> RequestQuerySet:
        others = recent_requests(self.viewer).filter(target=self.request.target)
        return (
            others.exclude(subject=self.request.subject) if self.request.target else others.none()
        )
