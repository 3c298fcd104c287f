import pytest
from django.urls import reverse

from agentops.demo import shop
from agentops.demo.checklist import steps
from tests.support.people import UserFactory
from turns.actions.reject import reject

ORDER = "/admin/demo/orders/1042/"
UNCHANGED = {"total": "240.00", "payment_method": "Visa ending 4242"}


@pytest.fixture
def client(client, home, sam):
    client.force_login(sam)
    return client


def ticks():
    return "".join("x" if step.is_done else "." for step in steps())


@pytest.mark.parametrize(
    ("change", "fact"),
    [({"total": "200.00"}, "order_total"), ({"payment_method": "Gift card"}, "payment_method")],
)
def test_changing_an_order_makes_only_its_own_request_stale(engine, client, change, fact):
    turn, other = (engine.run("refund", order_id=each, amount="40") for each in ("1042", "1043"))
    first, unrelated = engine.request(turn), engine.request(other)

    client.post(ORDER, UNCHANGED | change)
    engine.work(first, unrelated)

    assert (first.status, unrelated.status) == ("stale", "pending")
    assert [engine.request(turn).facts[fact]] == list(change.values())
    assert shop.refunds() == []


def test_a_total_below_the_refund_withdraws_its_request_and_pays_nothing(engine, client):
    turn = engine.run("refund", order_id="1042", amount="240")
    request = engine.request(turn)
    client.post(ORDER, UNCHANGED | {"total": "100"})
    engine.work(turn, request)
    assert (request.status, turn.status, shop.refunds()) == ("withdrawn", "failed", [])
    assert "Only 100.00 is left to refund" in turn.error


def test_saving_an_order_as_it_was_leaves_its_request_pending(engine, client):
    request = engine.request(engine.run("refund", order_id="1042", amount="40"))
    response = client.post(ORDER, UNCHANGED, follow=True)
    engine.work(request)
    assert (request.status, "is as it was" in response.text) == ("pending", True)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("total", "39.99", "40.00 is already refunded"),
        ("total", "NaN", "Enter a number"),
        ("total", "1e400", "no more than 9 digits"),
        ("total", "50.001", "no more than 2 decimal places"),
        ("payment_method", " ", "required"),
        ("payment_method", "a\x00", "Null characters"),
    ],
)
def test_a_bad_change_points_at_its_field_and_changes_nothing(engine, client, field, value, cause):
    engine.approve(engine.run("refund", order_id="1042", amount="40"))
    before = shop.find_order("1042")

    response = client.post(ORDER, UNCHANGED | {field: value})

    assert list(response.context["form"].errors) == [field]
    assert cause in response.text
    assert shop.find_order("1042") == before


def test_what_is_typed_into_an_order_stays_text(client):
    page = client.post(ORDER, UNCHANGED | {"payment_method": "<i>card</i>"}, follow=True).text
    assert "&lt;i&gt;card" in page
    assert "<i>card" not in page


def test_an_unknown_order_is_not_found(client):
    assert client.get("/admin/demo/orders/9/").status_code == 404


def test_a_visitor_cannot_change_an_order(client):
    client.logout()
    response = client.post(ORDER, UNCHANGED | {"total": "1"})
    assert response.url.startswith(reverse("admin:login"))
    assert shop.find_order("1042").total == 240


def test_an_auditor_reads_an_order_and_cannot_change_it(engine, client, olga):
    engine.approve(engine.run("refund", order_id="1043", amount="5"))
    engine.run("refund", order_id="1042", amount="40")
    client.force_login(olga)
    client.force_login(UserFactory(holds=["auditor"]))

    assert ticks() == "xxxx."
    assert "Log in as sam" in client.get("/admin/").text
    assert "Visa ending 4242" in client.get(ORDER).text
    assert client.post(ORDER, UNCHANGED | {"total": "100"}).status_code == 403
    assert shop.find_order("1042").total == 240


def test_a_home_that_is_not_the_demo_has_no_shop_and_no_checklist(client, settings):
    settings.DEMO, settings.ROOT_URLCONF = False, "agentops.urls"
    assert client.get(ORDER).status_code == 404
    assert "five minutes" not in client.get("/admin/").text


def test_the_checklist_ticks_each_step_as_it_really_happens(engine, client, olga):
    assert ticks() == "....."
    turn = engine.run("refund", order_id="1042", amount="240")
    assert ticks() == "x...."
    engine.approve(turn)
    assert ticks() == "xx..."
    client.force_login(olga)
    assert ticks() == "xxx.."
    engine.run("refund", order_id="1044", amount="5")
    assert ticks() == "xxxx."
    client.post(steps()[-1].url, UNCHANGED)
    engine.work()
    assert ticks() == "xxxxx"


def test_after_a_rejection_the_checklist_does_not_point_at_an_empty_inbox(engine, rita):
    request = engine.request(engine.run("refund", order_id="1042", amount="240"))
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Trying it out.")
    assert ticks() == "....."


def test_the_home_page_asks_for_a_key_only_until_there_is_one(engine, client, monkeypatch):
    assert "Set ANTHROPIC_API_KEY" in client.get("/admin/").text
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key")
    assert "ANTHROPIC_API_KEY" not in client.get("/admin/").text


def test_an_approved_triage_ticks_no_step_of_the_refunds_checklist(engine):
    engine.approve(engine.run("triage", ticket_id="501"))
    assert ticks() == "....."
