"""Small values that change whenever a topic does. A topic is a turn's id, or `INBOX`."""

from collections.abc import Collection

from django.db.models import Count, Max, Sum
from django.db.models.functions import Length

from approvals.models import ApprovalRequest
from approvals.models.request import RequestQuerySet
from turns.engine.events import INBOX
from turns.models import AgentTurn


def read_marks(topics: Collection[str]) -> dict[str, object]:
    turns = AgentTurn.objects.filter(pk__in=[topic for topic in topics if topic != INBOX])
    rows = turns.annotate(written=Length("draft__text")).values_list("pk", "last_seq", "written")
    marks: dict[str, object] = {str(pk): (seq, written) for pk, seq, written in rows}
    if INBOX in topics:
        marks[INBOX] = inbox_mark(ApprovalRequest.objects.all())
    return marks


def inbox_mark(requests: RequestQuerySet) -> object:
    """The newest of all is part of it, so that one which opens and closes still leaves a trace."""
    newest = requests.order_by("-created_at").values_list("pk", flat=True).first()
    pending = requests.pending().aggregate(
        Count("pk", distinct=True),
        Max("decisions__pk"),
        Sum("owner"),
        Count("stages__escalated_at"),
    )
    return newest, pending
