import pytest

from tests.tools.toolkits.http.calling import invoke
from tests.tools.toolkits.http.server import Says
from tools.declaration.errors import Retryable, ToolError
from tools.toolkits.http.service import Unanswered

pytestmark = pytest.mark.once

KEYED = {"key": "{idempotency_key}"}


@pytest.fixture
def hook(shop):
    def make(**options):
        tables = {"refundOrder": options}
        [tool] = shop(openapi="shop.yaml", operations=list(tables), tools=tables).values()
        chosen = tool.facts_hook or tool.reconcile_hook
        return lambda: invoke(tool, hook=chosen, order_id="7", body={"amount": 5})

    return make


def test_facts_are_the_answer_or_its_chosen_fields(hook, server):
    server.answer = Says(order := {"pay": {"balance": "9.00"}, "seen_at": 1})
    assert hook(facts="getOrder")() == order
    chosen = {"operation": "getOrder", "fields": ["pay.balance"]}
    assert hook(facts=chosen | {"arguments": {"order_id": "n{body[amount]}"}})() == {
        "pay.balance": "9.00"
    }
    assert [each.target for each in server.seen] == ["/api/orders/7", "/api/orders/n5"]


def test_facts_that_cannot_be_read_stop_the_call_and_quote_nothing(hook, server):
    facts = hook(facts={"operation": "getOrder", "fields": ["balance"], "if_match": True})
    for server.answer, kind, message in [
        (Says({"detail": "private"}, 404), ToolError, r"^getOrder answered 404 Not Found\.$"),
        (Says(status=503), Retryable, "503"),
        (Says(b"<p>Log in"), ToolError, "no JSON"),
        (Says({"total": 1}), ToolError, "no field 'balance'"),
        (Says({"balance": 1}, headers={"ETag": 'W/"1"'}), ToolError, "no strong ETag"),
    ]:
        with pytest.raises(kind, match=message):
            facts()


def test_a_lookup_by_path_finds_none_only_by_the_services_own_404(hook, server):
    find = hook(reconcile={"operation": "getRefund", "arguments": KEYED})
    server.answer = Says({"id": 3})
    assert (find(), server.seen[0].target) == (
        {"status": 200, "body": {"id": 3}},
        "/api/refunds/key-1",
    )
    server.answer = Says({"detail": "Not found."}, 404)
    assert find() is None
    for server.answer in (Says(b"No backend", 404), Says({}, 403), Says({}), Says(b"Log in")):
        with pytest.raises((ToolError, Unanswered)):
            find()


def test_a_lookup_by_filter_believes_only_an_empty_list_or_the_key(hook, server):
    find = hook(reconcile={"operation": "listRefunds", "arguments": KEYED, "items": "results"})
    server.answer = Says({"results": [{"key": "other"}, {"key": "key-1"}]})
    assert find() == {"status": 200, "body": {"key": "key-1"}}
    server.answer = Says({"results": []})
    assert find() is None
    for server.answer in (Says({"results": [{"key": "other"}]}), Says({}, 404), Says({"n": 0})):
        with pytest.raises((ToolError, Unanswered)):
            find()
