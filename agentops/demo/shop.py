"""The outside system of the demo: orders and refunds."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from agentops.demo.database import Refusal as Refusal  # The toolkit catches `shop.Refusal`.
from agentops.demo.database import connection, transaction

ORDERS = """
    SELECT id, customer, items, payment_method, total,
           (SELECT coalesce(sum(amount), 0) FROM refunds WHERE order_id = orders.id)
    FROM orders
"""
REFUNDS = "SELECT number, order_id, amount, paid_to, reason FROM refunds"


@dataclass(frozen=True)
class Order:
    id: str
    customer: str
    items: str
    payment_method: str
    total: Decimal
    refunded: Decimal

    @property
    def refundable(self) -> Decimal:
        return self.total - self.refunded


@dataclass(frozen=True)
class Refund:
    receipt: str
    order_id: str
    amount: Decimal
    paid_to: str
    reason: str


def orders() -> list[Order]:
    with connection() as database:
        return [_as_order(*row) for row in database.execute(f"{ORDERS} ORDER BY id")]


def refunds() -> list[Refund]:
    with connection() as database:
        return [_as_refund(*row) for row in database.execute(f"{REFUNDS} ORDER BY number DESC")]


def find_order(order_id: str) -> Order | None:
    with connection() as database:
        return _find_order(database, order_id)


def find_refund(key: str) -> Refund | None:
    with connection() as database:
        return _find_refund(database, key)


def refund(
    order_id: str, amount: Decimal, *, reason: str, key: str, only_if: Callable[[Order], bool]
) -> Refund:
    """Pay once for each key. A key that was already paid returns its first refund."""
    with transaction() as database:
        if earlier := _find_refund(database, key):
            return earlier
        order = _require_order(database, order_id)
        if not only_if(order):
            raise Refusal(f"Order {order_id} has changed, so nothing was refunded.")
        if amount > order.refundable:
            raise Refusal(f"Only {order.refundable} is left to refund on order {order_id}.")
        row = (order_id, _cents(amount), order.payment_method, reason)
        added = database.execute(
            "INSERT INTO refunds (key, order_id, amount, paid_to, reason) VALUES (?, ?, ?, ?, ?)",
            (key, *row),
        )
        return _as_refund(added.lastrowid or 0, *row)


def change_order(order_id: str, *, total: Decimal, payment_method: str) -> None:
    with transaction() as database:
        order = _require_order(database, order_id)
        if total < order.refunded:
            raise Refusal(f"{order.refunded} is already refunded, so the total cannot be less.")
        database.execute(
            "UPDATE orders SET total = ?, payment_method = ? WHERE id = ?",
            (_cents(total), payment_method, order_id),
        )


def _find_order(database: sqlite3.Connection, order_id: str) -> Order | None:
    row = database.execute(f"{ORDERS} WHERE id = ?", [order_id]).fetchone()
    return _as_order(*row) if row else None


def _require_order(database: sqlite3.Connection, order_id: str) -> Order:
    if order := _find_order(database, order_id):
        return order
    raise Refusal(f"There is no order {order_id}.")


def _find_refund(database: sqlite3.Connection, key: str) -> Refund | None:
    row = database.execute(f"{REFUNDS} WHERE key = ?", [key]).fetchone()
    return _as_refund(*row) if row else None


def _as_order(id: str, customer: str, items: str, method: str, total: int, refunded: int) -> Order:
    return Order(id, customer, items, method, _dollars(total), _dollars(refunded))


def _as_refund(number: int, order_id: str, amount: int, paid_to: str, reason: str) -> Refund:
    return Refund(f"R-{number:04}", order_id, _dollars(amount), paid_to, reason)


def _dollars(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def _cents(dollars: Decimal) -> int:
    return int(dollars.scaleb(2))
