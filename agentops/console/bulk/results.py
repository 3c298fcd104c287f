"""What came of a bulk decision. It is kept in the login session, so a reload sends nothing."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest
from agentops.presenting.bulk.amounts import totals
from approvals.models import ApprovalRequest
from approvals.requests.visibility import visible_requests
from tools.base.errors import NotFound
from turns.actions.decide_many import Decided, RowResult

KEY, MOST_KEPT = "bulk_results", 3


@dataclass(frozen=True)
class Line:
    result: RowResult
    request: ApprovalRequest | None
    """None for one that the reviewer may not see."""


@dataclass(frozen=True)
class Report:
    lines: list[Line]

    @property
    def counts(self) -> list[tuple[Decided, int]]:
        counted = Counter(line.result.decided for line in self.lines)
        return [(each, counted[each]) for each in Decided if counted[each]]

    @property
    def approved_totals(self) -> list[tuple[str, Decimal]]:
        approved = (each for each in self.lines if each.result.decided == Decided.APPROVED)
        return totals(each.request for each in approved if each.request)

    @property
    def needs_login(self) -> bool:
        return any(line.result.code == "fresh_login_required" for line in self.lines)


def keep(request: SignedInRequest, results: Sequence[RowResult]) -> UUID:
    """The key comes from the content, so both halves of a double click find the same report."""
    rows = [[str(each.id), each.decided.value, each.code, each.detail] for each in results]
    key = UUID(bytes=hashlib.sha256(repr(rows).encode()).digest()[:16])
    others = [each for each in request.session.get(KEY, []) if each[0] != str(key)]
    request.session[KEY] = [*others, [str(key), rows]][-MOST_KEPT:]
    return key


def report(request: SignedInRequest, key: UUID) -> Report:
    if (rows := dict(request.session.get(KEY, [])).get(str(key))) is None:
        raise NotFound(_("That report is no longer kept. The inbox lists what is closed."))
    results = [RowResult(UUID(pk), Decided(decided), *why) for pk, decided, *why in rows]
    seen = visible_requests(request.user).select_related("link__item")
    found = seen.in_bulk([each.id for each in results])
    results.sort(key=lambda each: each.decided != Decided.REFUSED)
    return Report([Line(each, found.get(each.id)) for each in results])
