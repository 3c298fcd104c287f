import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.presenting import paging
from approvals.people.accounts import set_roles
from tests.agentops.console.pages import client_of, turn_path, visit
from tests.support.people import UserFactory
from turns.jobs.queue import enqueue_job

INBOX, TURNS = "/admin/inbox/", "/admin/turns/"


def test_an_inbox_row_gives_action_target_amount_requester_and_time_left(refund, rita):
    assert visit(rita, INBOX).rows == [
        "Refund 240.00 on order 1042 Order 1042 · Cannot be undone 240.00 USD sam "
        "0 of 1 · needs 1 reviewer Yours 3 days left"
    ]


def test_the_soonest_expiry_comes_first(engine, settings, refund, rita):
    settings.APPROVALS = settings.APPROVALS.model_copy(update={"expires_seconds": 600})
    engine.run("refund", order_id="7", amount="1")
    assert [row.split(" Order")[0] for row in visit(rita, INBOX).rows] == [
        "Refund 1 on order 7",
        "Refund 240.00 on order 1042",
    ]


def test_the_inbox_leaves_out_ones_own_requests(engine, rita, ravi):
    set_roles(rita, ["staff", "reviewer"])
    engine.run("refund", order_id="7", amount="1", by=rita)
    assert (len(visit(rita, INBOX).rows), len(visit(ravi, INBOX).rows)) == (0, 1)


def test_an_empty_inbox_tells_first_use_no_match_and_all_clear_apart(engine, rita):
    assert "No requests yet" in visit(rita, INBOX).text
    turn = engine.run("refund", order_id="7", amount="1")
    assert "No request matches" in visit(rita, INBOX, {"q": "1042"}).text
    assert len(visit(rita, INBOX, {"q": "order 7"}).rows) == 1
    engine.approve(turn)
    assert "All clear" in visit(rita, INBOX).text


def test_an_expired_request_moves_to_closed_before_any_worker_notices(clock, refund, rita):
    clock.advance(hours=73)
    assert visit(rita, INBOX).rows == []
    [row] = visit(rita, INBOX).follow("Closed").rows
    assert "Expired" in row


def test_my_requests_are_only_mine_and_say_who_has_them(engine, refund, root):
    own = engine.run("refund", order_id="7", amount="1", by=root)
    text = visit(root, "/admin/mine/").text
    assert (own.reference in text, refund.reference in text) == (True, False)
    assert "Order 7 · Amount 1" in text
    assert "Waiting for a" in text


def test_the_list_of_turns_holds_only_what_one_may_see(refund, olga, sue):
    assert (len(visit(olga, TURNS).rows), len(visit(sue, TURNS).rows)) == (1, 0)


def test_filters_in_the_url_narrow_the_turns(engine, refund, olga, sue):
    engine.approve(refund)
    question = engine.submit("support", "Where is my parcel?", by=sue)

    def found(**query):
        return [row.split()[1] for row in visit(olga, TURNS, query).rows]

    assert found() == [question.reference, refund.reference]
    for query in ({"status": "unfinished"}, {"agent": "support"}, {"q": "PARCEL"}, {"q": "sue"}):
        assert found(**query) == [question.reference]
    for words in (refund.reference, str(refund.pk), "240.00", refund.session.key):
        assert found(q=words) == [refund.reference]
    assert found(status="completed") == found(outcome="done") == [refund.reference]
    assert found(status="completed", agent="support") == []


@pytest.mark.parametrize("query", [{"status": "odd"}, {"agent": "\x00"}, {"q": "\x00"}])
def test_a_wrong_filter_is_named_and_matches_nothing(refund, olga, query):
    page = visit(olga, TURNS, query)
    assert (page.status, page.rows) == (200, [])
    assert 'role="alert"' in page.html


@pytest.mark.parametrize("number", ["0", "-1", "²", "9" * 5000, "\x00"])
def test_a_wrong_page_number_gives_the_first_page(refund, rita, number):
    assert len(visit(rita, INBOX, {"page": number}).rows) == 1


def test_pages_keep_the_filters(engine, olga, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    engine.submit("support", "Hello")
    oldest, *_ = [engine.submit("refund", order_id="7", amount="1") for _ in range(3)]
    [row] = visit(olga, TURNS, {"agent": "refund"}).follow("Next").rows
    assert oldest.reference in row


SEARCHES = [f"{TURNS}?q=order", f"{INBOX}?q=order"]


@pytest.mark.parametrize(
    "path", ["/admin/", TURNS, INBOX, *SEARCHES, "/admin/mine/", "/admin/people/"]
)
def test_a_lists_queries_do_not_grow_with_its_rows(engine, root, path):
    def queries_after_adding(count):
        for _ in range(count):
            for user in (root, UserFactory(holds=["staff"])):
                engine.run("refund", order_id="7", amount="1", by=user)
        return count_queries(root, path)

    assert queries_after_adding(1) == queries_after_adding(3)


def test_a_turns_queries_do_not_grow_with_its_events(engine, outside, refund, olga):
    before = count_queries(olga, turn_path(refund))
    outside.set("balance-1042", 1)
    engine.approve(refund)
    assert refund.links.count() == 2
    assert count_queries(olga, turn_path(refund)) == before


def count_queries(user, path):
    client = client_of(user)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return len(queries)


def test_each_role_has_its_own_home_page(refund, sam, rita, olga, ada):
    expected = {
        sam: ("for-staff", "Refund an order."),
        rita: ("for-reviewer", "Refund 240.00 on order 1042"),
        olga: ("for-operator", "Unfinished 1 Awaiting approval 1 Need an operator 0"),
        ada: ("for-admin", "Staff 1 Reviewers 1 Operators 1 Admins 1"),
    }
    for user, (section, words) in expected.items():
        page = visit(user, "/admin/")
        assert words in page[section].text
        assert [each for each, _ in expected.values() if each in page] == [section]


def test_an_agents_page_gives_its_tools_and_keeps_its_prompt_from_staff(engine, sam, olga):
    page = visit(sam, "/admin/agents/").follow("About Support")
    assert "original payment method. Cannot be undone Needs approval" in page.text
    assert "support desk" not in page.text
    assert "You work at the support desk." in visit(olga, page.path).text


def test_an_operator_sees_background_jobs(olga):
    assert "No jobs yet" in visit(olga, "/admin/jobs/").text
    enqueue_job("Check requests", "turns.actions.recheck.recheck_changed_tools")
    [row] = visit(olga, "/admin/jobs/").rows
    assert row.startswith("Check requests Queued")
