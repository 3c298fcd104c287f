"""The tests' shop. Every order has a balance of 500, until a test sets `balance-ORDER`."""

from decimal import Decimal
from typing import Annotated

from django.conf import settings
from pydantic import Field

from agentops.sdk import Rejected, Run, ToolContext, ToolError, playbook, tool
from tests.support.outside import Outside


@tool(mode="safe_readonly")
def get_order(order_id: str) -> dict:
    """Look up an order."""
    if order_id == "missing":
        raise ToolError("There is no such order.")
    return {"order_id": order_id, "customer": "Kim"}


@tool(
    summary="Refund {amount} on order {order_id}",
    target="order {order_id}",
    amount="{amount}",
    currency="USD",
    irreversible=True,
)
def refund_order(ctx: ToolContext, order_id: str, amount: Decimal, notify: bool = True) -> dict:
    """Return money to the original payment method."""
    entry = {"order_id": order_id, "amount": str(amount), "notify": notify, "facts": ctx.facts}
    Outside(settings.HOME).add("refunds", key=ctx.idempotency_key, **entry)
    return {"refunded": amount}


@refund_order.facts
def balance(order_id: str) -> dict:
    return {"balance": Outside(settings.HOME).get(f"balance-{order_id}", 500)}


@tool(summary="Mail {to}")
def send_mail(to: str, body: str) -> str:
    """Send a message."""
    Outside(settings.HOME).add("mails", to=to, body=body)
    return "Sent"


@playbook
def refund(
    run: Run,
    order_id: Annotated[str, Field(title="Order")],
    amount: Annotated[Decimal, Field(gt=0, description="In US dollars.")],
) -> str:
    """Refund an order."""
    order = run.call(get_order, order_id=order_id)
    try:
        run.call(refund_order, order_id=order_id, amount=amount)
    except Rejected as no:
        return f"Not refunded: {no.reason}"
    return f"Refunded {run.last.arguments['amount']} to {order['customer']}"
