"""A query or a form says what the arguments say, or the call is refused."""

import json

import pytest

from tests.tools.toolkits.http.calling import invoke
from tools.base.errors import Invalid
from tools.toolkits.http.calls import FORM

pytestmark = pytest.mark.once


@pytest.fixture
def operation(shop, tmp_path):
    def make(method, **node):
        paths = {"/orders": {method: {"operationId": "it", **node}}}
        (tmp_path / "it.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
        return shop(openapi="it.json", operations=["it"])["it"]

    return make


def query(name, kind, **more):
    return {"name": name, "in": "query", "schema": {"type": kind}, **more}


def test_a_key_inside_an_object_cannot_replace_another_value(operation, server):
    fields = {"amount": {"type": "integer", "maximum": 10}, "extra": {"type": "object"}}
    pay = operation("post", requestBody={"content": {FORM: {"schema": {"properties": fields}}}})
    for body in ({"amount": 5, "extra": {"amount": 5000}}, {"extra": {"amount": 5000}}):
        with pytest.raises(Invalid, match="inside 'extra' would be sent as 'amount'"):
            pay.parameters.normalize({"body": body})
    invoke(pay, body={"amount": 5, "extra": {"colour": "red"}})
    assert [each.body for each in server.seen] == [b"amount=5&colour=red"]

    find = operation("get", parameters=[query("tenant", "string"), query("filter", "object")])
    with pytest.raises(Invalid, match="inside 'filter' would be sent as 'tenant'"):
        find.parameters.normalize({"tenant": "ours", "filter": {"tenant": "theirs"}})


def test_an_empty_list_cannot_take_the_filter_off_a_write(operation, shop, server):
    send = shop(methods=["DELETE"])["send"]
    for tool, arguments in [
        (operation("delete", parameters=[query("ids", "array")]), {"ids": []}),
        (operation("get", parameters=[query("ids", "array", required=True)]), {"ids": []}),
        (send, {"method": "DELETE", "path": "/orders", "query": {"ids": []}}),
    ]:
        with pytest.raises(Invalid, match="would be left out of the URL"):
            tool.parameters.normalize(arguments)
    invoke(operation("get", parameters=[query("ids", "array")]), ids=[])
    assert [each.target for each in server.seen] == ["/api/orders"]


def test_an_integer_is_sent_without_a_fraction(operation, server):
    invoke(operation("get", parameters=[query("id", "integer")]), id=7.0)
    assert server.seen[0].target == "/api/orders?id=7"
