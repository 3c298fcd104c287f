"""Back buttons, reloads, double clicks and lapsed logins."""

import pytest
from django.urls import reverse

from approvals.models import ApprovalRequest
from turns.models import AgentTurn

FORM = {"order_id": "1042", "amount": "40"}


@pytest.mark.parametrize("verb", ["approve", "reject", "recheck"])
def test_a_form_that_comes_back_from_the_login_page_changes_nothing(client, rita, asked, verb):
    client.force_login(rita)
    page = reverse("admin:request", args=[asked.pk])
    response = client.get(f"{page}{verb}/", follow=True)
    assert response.redirect_chain == [(page, 302)]
    assert "Nothing was changed" in response.text
    assert ApprovalRequest.objects.get().status == "pending"


def test_going_back_and_submitting_again_asks_first(client, engine, sam):
    client.force_login(sam)
    address = reverse("admin:new_task", args=["refund"])
    client.post(address, {**FORM, "~key": "first"})
    warned = client.post(address, {**FORM, "order_id": "1042 ", "~key": "second"})
    assert AgentTurn.objects.get().reference in warned.text

    client.post(address, {**FORM, "~key": warned.context["key"]})
    assert AgentTurn.objects.count() == 2


@pytest.mark.parametrize(("verb", "fields"), [("reject", {"reason": "No."}), ("edit", FORM)])
def test_a_decision_sent_twice_is_no_fault(client, rita, asked, verb, fields):
    client.force_login(rita)
    address = f"{reverse('admin:request', args=[asked.pk])}{verb}/"
    first, second = (client.post(address, {"~hash": asked.action_hash, **fields}) for _ in "12")
    assert (second.status_code, second.url, rita.decisions.count()) == (302, first.url, 1)


def test_reloading_the_token_page_makes_no_second_token(client, sam):
    client.force_login(sam)
    for _ in "12":
        client.post(reverse("admin:tokens"), {"name": "Laptop", "scopes": "read", "days": 7})
    assert sam.tokens.count() == 1
