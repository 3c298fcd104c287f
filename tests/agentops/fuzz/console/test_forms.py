"""Whatever a field or a query parameter of the console is sent, no page fails.

Each gets NUL and two more of its values, by a fixed seed. With `MORE_EXAMPLES=10` it gets them all.
No worker runs, nothing commits and sockets are refused, so no value can make it call anything.
"""

import logging
import os
import random
import socket
from datetime import date, datetime
from decimal import Decimal
from typing import Literal
from uuid import UUID

import pytest
from pydantic import BaseModel

from agentops.sdk import Run, playbook
from tests.agentops.fuzz.console.finding import fields_of
from tests.agentops.fuzz.console.sending import Browser, Sending
from tests.agentops.fuzz.console.spoiling import spoilt
from tests.agentops.walk.test_every_route import world  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

ENTRIES = {
    **dict.fromkeys(["answer", "amount", "line.count", "line.weight", "order_id"], "3"),
    **dict.fromkeys(["reason", "note", "payee"], "Kim"),
    "steps": "900",
    "day": "2030-01-31",
    "at": "2030-01-31 09:30",
}


class Line(BaseModel):
    count: int
    weight: float


@playbook(team="desk")
def typed(
    run: Run,
    amount: Decimal,
    day: date,
    at: datetime,
    size: Literal["small", "large"],
    line: Line,
    order: UUID | None = None,
    is_urgent: bool = False,
) -> None:
    """Its form has a field of each kind."""


@pytest.fixture
def browser(world, monkeypatch, caplog):  # noqa: F811
    reached = []

    def refuse(*address):
        reached.append(address)
        raise OSError("This test connects to nothing.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    # The client would copy the context of each template, which takes long.
    monkeypatch.setattr("django.test.client.store_rendered_templates", lambda *_, **__: None)
    caplog.set_level(logging.ERROR)
    yield Browser(world.people)
    assert reached == []


def test_no_awkward_value_in_any_field_breaks_a_page(world, engine, browser, caplog):  # noqa: F811
    engine.install(typed)
    fields = fields_of(browser, world, ENTRIES | {"session": world.records["session"][0]})
    # If the good forms were turned away, what is made from them would try little.
    done = {(each.sending.route, each.name) for each in fields if each.status == 302}
    assert len(fields) > 450
    assert done >= {
        ("/admin/new/*/", "line.weight"),
        ("/admin/requests/*/approve/", "~hash"),
        ("/admin/requests/*/edit/", "payee"),
        ("/admin/rules/*/edit/", "expires_seconds"),
        ("/admin/agents/*/edit/", "prompt"),
        ("/admin/turns/*/limits/", "cost"),
    }
    count = 2 * int(os.environ.get("MORE_EXAMPLES", "1"))
    for field in fields:
        with_nul, *others = spoilt(field)
        chance = random.Random(f"{field.sending.route} {field.name}")
        for sending in [with_nul, *chance.sample(others, min(count, len(others)))]:
            browser.send(sending)
    assert browser.faults == {}
    assert [each.getMessage() for each in caplog.records if each.exc_info] == []


def test_a_view_that_passes_nul_on_is_noticed(browser, monkeypatch):
    monkeypatch.setattr("agentops.console.failures.views.storable", str)
    monkeypatch.setattr("turns.actions.causes.storable", str)
    query = (("status", b"failed"), ("code", b"a\0b"))
    browser.send(Sending("operator", "GET", "/admin/failures/cause/", query))
    assert "operator: GET /admin/failures/cause/?status=failed&code=a%00b" in str(browser.faults)
