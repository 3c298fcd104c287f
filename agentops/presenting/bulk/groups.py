"""Which of a reviewer's requests are alike: the same tool, in the same version and currency."""

from dataclasses import asdict, dataclass
from urllib.parse import urlencode

from django.db.models import Count, Min
from django.urls import reverse

from agentops.presenting.decision.progress import PROGRESS
from approvals.models import User
from approvals.models.request import RequestQuerySet
from approvals.requests.visibility import awaiting

MOST_GROUPS = 50


@dataclass(frozen=True)
class Likeness:
    tool: str
    tool_version: str
    currency: str = ""

    @property
    def address(self) -> str:
        query = {name: value for name, value in asdict(self).items() if value}
        return f"{reverse('admin:bulk')}?{urlencode(query)}"

    def requests(self, reviewer: User) -> RequestQuerySet:
        alike = awaiting(reviewer).filter(
            tool=self.tool, tool_version=self.tool_version, currency=self.currency
        )
        alike = alike.select_related("requester").prefetch_related(*PROGRESS)
        return alike.order_by("expires_at", "pk")


@dataclass(frozen=True)
class Group:
    likeness: Likeness
    size: int


def groups_for(reviewer: User) -> list[Group]:
    """Those of two or more, soonest expiry first."""
    alike = awaiting(reviewer).values_list("tool", "tool_version", "currency")
    counted = alike.annotate(size=Count("pk"), soonest=Min("expires_at")).filter(size__gt=1)
    return [
        Group(Likeness(tool, version, currency), size)
        for tool, version, currency, size, _ in counted.order_by("soonest")[:MOST_GROUPS]
    ]
