from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.testing import call
from tests.agentops.console.pages import post, turn_path, visit

MINE = "/admin/mine/"


def listed(page):
    return [each.get("id").removeprefix("turn-") for each in page["mine"].all("li")]


def test_each_request_says_who_has_it_and_filters_find_it(engine, model, refund, sam, sue):
    engine.publish_agent("asker", tools=["ask"])
    model.script(call("ask", {"question": "Which order?"}), "Hello")
    asking, done = engine.run("asker", "Refund it"), engine.run("support", "Say hello")
    engine.run("refund", by=sue, order_id="1042", amount="1")

    page = visit(sam, MINE)
    assert "Now with rita" in page[f"turn-{refund.pk}"].text
    assert "You have it now" in page[f"turn-{asking.pk}"].text
    assert "Withdraw" not in page[f"turn-{done.pk}"].text
    assert "Which order?" in page.follow("Answer").text

    for query, turns in [
        ({}, [done, asking, refund]),
        ({"state": "open"}, [asking, refund]),
        ({"state": "asks_me"}, [asking]),
        ({"state": "done"}, [done]),
        ({"agent": "refund"}, [refund]),
        ({"q": " 1042 "}, [refund]),
        ({"q": done.reference}, [done]),
        ({"sent": "batch"}, []),
        ({"state": "nonsense"}, []),
    ]:
        page = visit(sam, MINE, query)
        assert listed(page) == [str(each.pk) for each in turns], query
        assert ("No request matches" in page.text) == (not turns)


def test_withdrawing_first_shows_what_has_happened(engine, refund, sam, sue, rita):
    path = turn_path(refund, "withdraw")
    assert (post(sue, path).status, post(rita, path).status) == (404, 403)
    confirm = visit(sam, MINE).follow("Withdraw")
    assert "Nothing has been changed so far." in confirm.text
    assert engine.pending(refund)

    page = confirm.press("Withdraw this request", reason="Wrong order")

    refund.refresh_from_db()
    assert (page.path, refund.status, refund.error) == (MINE, "cancelled", "Wrong order")


def test_a_request_that_ended_meanwhile_is_not_called_withdrawn(engine, refund, sam):
    confirm = visit(sam, MINE).follow("Withdraw")
    engine.approve(refund)

    page = confirm.press("Withdraw this request")

    assert page.status == 409
    assert "Refund 240.00 on order 1042 Done This has ended" in page.text


def test_the_list_makes_a_fixed_number_of_queries(engine, sam):
    def queries_after(more):
        for _ in range(more):
            engine.run("refund", order_id="7", amount="5")
        with CaptureQueriesContext(connection) as made:
            visit(sam, MINE)
        return len(made)

    queries_after(2)
    assert queries_after(0) == queries_after(18)
