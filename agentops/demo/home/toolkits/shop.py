"""The shop's tools, and a playbook that uses them. `shop` stands in for your own system."""

from dataclasses import asdict
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from agentops.demo import shop
from agentops.sdk import RecordPreview, Rejected, Run, ToolContext, ToolError, playbook, tool

# A type says it once for the form, the model, the validation and the review screen.
OrderId = Annotated[str, Field(title="Order", description="Its number, like 1042.", max_length=20)]
Amount = Annotated[
    Decimal,
    Field(title="Amount", description="In US dollars.", gt=0, max_digits=9, decimal_places=2),
]
Reason = Annotated[
    str, Field(title="Reason", description="The reviewer reads this.", max_length=200)
]


@tool(mode="safe_readonly", summary="Look up order {order_id}", flows={"private"})
def get_order(order_id: OrderId) -> dict[str, Any]:
    """Look up an order by its number."""
    return asdict(_order(order_id))


@tool(mode="safe_readonly", summary="Find the orders of {customer}", flows={"private"})
def find_orders(customer: str) -> list[dict[str, Any]]:
    """List the orders of the customers whose name contains this text."""
    return [asdict(each) for each in shop.orders() if customer.lower() in each.customer.lower()]


@tool(
    mode="mutating",
    summary="Refund {amount:.2f} on order {order_id}",
    target="order {order_id}",
    amount="{amount:.2f}",
    currency="USD",
    irreversible=True,
    idempotent=True,
    timeout=30,
)
def refund_order(
    ctx: ToolContext, order_id: OrderId, amount: Amount, reason: Reason = ""
) -> dict[str, Any]:
    """Return money to the order's payment method."""
    try:
        refund = shop.refund(
            order_id,
            amount,
            reason=reason,
            # The same for every attempt, so that the shop pays once however often it is asked.
            key=ctx.idempotency_key,
            # The order can still change between the last check and this write. Only the shop can
            # close that gap, by comparing inside its own transaction.
            only_if=lambda order: _facts_of(order) == ctx.facts,
        )
    except shop.Refusal as refusal:
        # ToolError says that nothing happened. Any other exception leaves the outcome unknown.
        raise ToolError(str(refusal)) from None
    return asdict(refund)


@refund_order.facts
def order_facts(order_id: str, amount: Decimal) -> dict[str, str]:
    """What the reviewer relies on. If any of it changes, their approval is void."""
    order = _order(order_id)
    if amount > order.refundable:  # So that nobody is asked to approve what cannot work.
        raise ToolError(f"Only {order.refundable} is left to refund on order {order_id}.")
    return _facts_of(order)


@refund_order.preview
def refund_preview(ctx: ToolContext, order_id: str, amount: Decimal) -> RecordPreview:
    """From the arguments and facts alone, so that it shows only what an approval covers."""

    def order(refunded: Decimal) -> dict[str, str]:
        return {
            "refunded": f"{refunded:.2f}",
            "left_to_refund": f"{Decimal(ctx.facts['order_total']) - refunded:.2f}",
            "payment_method": ctx.facts["payment_method"],
        }

    so_far = Decimal(ctx.facts["already_refunded"])
    return RecordPreview(order(so_far), order(so_far + amount), title=f"Order {order_id}")


@refund_order.reconcile
def find_refund(ctx: ToolContext) -> dict[str, Any] | None:
    """After an attempt whose outcome is unknown: its result, or None if it left no effect."""
    refund = shop.find_refund(ctx.idempotency_key)
    return asdict(refund) if refund else None


@playbook
def refund(run: Run, order_id: OrderId, amount: Amount, reason: Reason = "") -> str:
    """Give a customer money back, once a reviewer agrees."""
    run.plan(("Look up the order", get_order), ("Refund it", refund_order))
    run.call(get_order, order_id=order_id)
    try:
        paid = run.call(refund_order, order_id=order_id, amount=amount, reason=reason)
    except Rejected as no:
        return f"Not refunded: {no.reason}"
    # From the result and not from our own parameters, which a reviewer may have edited.
    return f"Refunded {paid['amount']} to {paid['paid_to']}. The receipt is {paid['receipt']}."


def _order(order_id: str) -> shop.Order:
    if order := shop.find_order(order_id):
        return order
    raise ToolError(f"There is no order {order_id}.")


def _facts_of(order: shop.Order) -> dict[str, str]:
    return {
        "customer": order.customer,
        "payment_method": order.payment_method,
        "order_total": str(order.total),
        "already_refunded": str(order.refunded),
    }
