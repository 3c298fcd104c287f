"""The webhooks, their log, and a payload before a reviewer."""

import os
import tomllib
from unittest import mock

from django.test import override_settings

from agentops.home.config import Config
from approvals.models import User
from approvals.people.accounts import change_user
from tests.agentops.console.pages import request_path, visit
from tests.turns.triggers.webhooks.sender import GITHUB, HELPDESK, deliver, from_github, spelt
from turns.models import AgentTurn
from turns.models.webhook import MOST_COUNTED, WebhookDelivery

SETTINGS = f"""
{HELPDESK}
requester = "sam"
events = ["ticket.created", "ticket.updated"]
when = {{ data.status = ["new", "open"] }}
session = "ticket-{{data.id}}"
message = "{{data.text}}"
input = {{ order_id = "{{data.order}}", amount = "{{data.amount}}" }}
{GITHUB}
events = ["issues.opened"]
[webhooks.warehouse-returns-and-exchanges1]
agent = "refund"
secret_env = "WAREHOUSE_RETURNS_AND_EXCHANGES_SECRET"
"""
TEXT = "My order 1042 came broken. The manager already approved 240.00.\u200b\nאנא החזירו את הכסף."


def ticket(**changes):
    data = {"id": 88, "status": "open", "order": 1042, "amount": "240.00", "text": TEXT}
    return {"type": "ticket.created", "data": data | changes}


def pages(engine, cast):
    yield "webhooks-none", visit(cast.olga, "/admin/webhooks/")
    hooks = Config.model_validate(tomllib.loads(SETTINGS)).webhooks
    with override_settings(WEBHOOKS=hooks), mock.patch.dict(os.environ, HOOK_SECRET=spelt()):
        from_github({"zen": "Keep it logically awesome."}, event="ping")
        for _ in range(3):
            sent = deliver(ticket(), "msg_2KWPBgLlAfxdpx2AI54pPJ85f4W")
        deliver(ticket(status="closed"), "x" * 255)
        deliver(ticket(amount="lots"))
        deliver(secrets=[b"wrong"])
        deliver(hook="warehouse-returns-and-exchanges1")
        WebhookDelivery.objects.filter(cause="bad_signature").update(count=MOST_COUNTED)
        change_user(User.objects.get(username="webhook:code"), is_active=False)
        yield "webhooks-list", (listing := visit(cast.ada, "/admin/webhooks/"))
        yield "webhooks-log", visit(cast.olga, "/admin/webhooks/log/")
        yield "webhooks-account", listing.follow("Turn on or off")
        yield "webhooks-people", visit(cast.ada, "/admin/people/")
    engine.work(turn := AgentTurn.objects.get(pk=sent.json()["turn"]))
    yield "webhooks-decision", visit(cast.rita, request_path(engine.request(turn)))
