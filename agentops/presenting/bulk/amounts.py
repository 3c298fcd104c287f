"""A request's amount is words that its tool wrote. Here it is read as a number, if it is one."""

from collections.abc import Iterable
from decimal import Decimal, localcontext

from approvals.models import ApprovalRequest
from tools.base.errors import Invalid
from tools.base.spellings.numbers import POINT, readings

MOST_DIGITS = 40


def amount_of(request: ApprovalRequest) -> Decimal | None:
    """A tool's wording is a Python format, so its decimal mark is a point."""
    try:
        amount = readings(request.amount).get(POINT)
    except Invalid:
        return None
    if amount is None or max(amount.adjusted(), places_of(amount)) > MOST_DIGITS:
        return None
    return amount


def places_of(amount: Decimal) -> int:
    return max(0, -int(amount.as_tuple().exponent))


def totals(requests: Iterable[ApprovalRequest]) -> list[tuple[str, Decimal]]:
    """For each currency, with no digit rounded away."""
    found: dict[str, Decimal] = {}
    with localcontext(prec=3 * MOST_DIGITS):
        for request in requests:
            if (amount := amount_of(request)) is not None:
                found[request.currency] = found.get(request.currency, Decimal(0)) + amount
    return sorted(found.items())
