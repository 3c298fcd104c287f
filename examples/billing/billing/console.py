"""Calling the console."""

import json
from urllib.request import Request, urlopen

from django.conf import settings

from billing.models import Invoice


def ask_to_write_off(invoice: Invoice, ticket: str) -> None:
    """Asking twice for one ticket gives the same turn, so a lost answer costs nothing."""
    request = Request(
        f"{settings.CONSOLE_URL}/api/v1/agents/write_off/invoice-{invoice.pk}",
        json.dumps({"input": {"invoice": invoice.pk}, "callback": "billing"}).encode(),
        {
            "Authorization": f"Bearer {settings.CONSOLE_TOKEN}",
            "Content-Type": "application/json",
            "Idempotency-Key": f"write-off-{ticket}",
        },
    )
    with urlopen(request, timeout=10) as answer:
        invoice.turn = json.load(answer)["id"]
    invoice.save(update_fields=["turn"])
