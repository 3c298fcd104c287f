import json
from decimal import Decimal

import pytest

from tests.tools.toolkits.http.calling import invoke, valid
from tests.tools.toolkits.http.conftest import SHOP
from tools.base.errors import DeclarationError, Invalid
from tools.base.secrets import new_wrapped_key, opened
from tools.toolkits.http.openapi.parsing import parsed

pytestmark = pytest.mark.once


@pytest.fixture
def offer(shop):
    return lambda *operations, **keys: shop(openapi="shop.yaml", operations=operations, **keys)


@pytest.fixture
def described(shop, tmp_path):
    """The tool of a 3.1 file with this one operation."""

    def make(operation, path="/a", method="post", **schemas):
        paths = {path: {method: {"operationId": "a", **operation}}}
        root = {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}
        (tmp_path / "a.json").write_text(json.dumps(root))
        return shop(openapi="a.json", operations=["a"])["a"]

    return make


def with_body(schema, media_type="application/json"):
    return {"requestBody": {"content": {media_type: {"schema": schema}}}}


def test_only_chosen_operations_become_tools_and_only_a_get_reads(offer):
    made = offer("getOrder", "refundOrder", "DELETE /orders/{order_id}", "logins/create")
    assert {name: (each.mode, *each.flows) for name, each in made.items()} == {
        "getOrder": ("safe_readonly", "private"),
        "refundOrder": ("mutating", "external"),
        "DELETE_orders_order_id": ("mutating", "external"),
        "logins_create": ("mutating", "external"),
    }
    assert made["refundOrder"].parameters.names == ["order_id", "body"]
    assert "Returns money" in made["refundOrder"].description


def test_a_duration_in_the_settings_is_the_tools_option_without_its_unit(offer):
    own = {"timeout_seconds": 7, "idempotency_window_seconds": 60}
    made = offer("refundOrder", tools={"refundOrder": own})["refundOrder"]
    assert (made.timeout, made.idempotency_window) == (7, 60)


def test_settings_override_what_the_method_suggests(offer, server):
    tables = {
        "getOrder": {"mode": "mutating"},
        "DELETE /orders/{order_id}": {
            "mode": "safe_readonly",
            "name": "search",
            "description": "Finds.",
        },
        "refundOrder": {"idempotent": False},
    }
    made = offer(*tables, tools=tables, idempotent=True)
    assert (made["getOrder"].flows, made["getOrder"].idempotent) == ({"private", "external"}, True)
    assert (made["search"].flows, made["search"].description) == ({"private"}, "Finds.")
    assert not made["refundOrder"].idempotent
    invoke(made["getOrder"], order_id="1")
    invoke(made["search"], order_id="1")
    assert [each.headers["Idempotency-Key"] for each in server.seen] == ["key-1", None]


def test_a_query_follows_its_styles_and_gets_no_defaults(offer, server):
    [tool] = offer("listOrders").values()
    invoke(tool)
    invoke(tool, status=["a", "b"], ids=[1, 2], filter={"n": {"gt": 1}}, page_size="5", paid=False)
    assert [each.target for each in server.seen] == [
        "/api/orders",
        "/api/orders?status=a&status=b&ids=1,2&filter%5Bn%5D%5Bgt%5D=1&page%5Bsize%5D=5&paid=false",
    ]


def test_a_body_is_held_to_the_dialect_of_3_0(offer):
    [tool] = offer("refundOrder").values()
    for fields in [{"country": "NO"}, {"country": None}, {"at": "12:30"}, {"at": "010"}]:
        valid(tool, {"order_id": "1", "body": {"amount": 19.99, "replaces": None, **fields}})
    for body, fault in [
        ({}, "'amount' is a required"),
        ({"amount": 0}, "body.amount: 0 is less than or equal"),
        ({"amount": None}, "body.amount"),
        ({"amount": 1, "id": 5}, "'id' was unexpected"),
        ({"amount": 1, "country": "DK"}, "body.country"),
        ({"amount": 1, "replaces": {"amount": -1}}, "body.replaces"),
    ]:
        with pytest.raises(Invalid, match=fault):
            valid(tool, {"order_id": "1", "body": body})


def test_a_number_is_sent_with_every_digit(offer, server):
    [tool] = offer("refundOrder").values()
    invoke(tool, order_id="1", body={"amount": Decimal("12345678901234567890.123456789")})
    assert server.seen[0].body == b'{"amount":12345678901234567890.123456789}'


def test_a_body_is_held_to_the_dialect_of_3_1(described):
    fields = {
        "n": {"type": ["integer", "null"], "exclusiveMinimum": 0},
        "id": {"$ref": "#/components/schemas/Id"},
        "nullable": {"const": "example"},
    }
    tool = described(with_body({"properties": fields, "required": ["id"]}), Id={"readOnly": True})
    valid(tool, {"body": {"n": None, "nullable": "example"}})
    for body in ({"n": 0}, {"nullable": True}, {"id": 1}):
        with pytest.raises(Invalid):
            valid(tool, {"body": body})


def test_a_password_is_sealed_wherever_its_schema_stands(described):
    login = {"properties": {"pin": {"type": "string", "format": "password"}}}
    other = {"properties": {"name": {"type": "string"}}}
    for schema in (login | {"oneOf": [other]}, {"allOf": [login, other | {"minProperties": 1}]}):
        with opened(new_wrapped_key()):
            text = described(with_body(schema)).parameters.normalize({"body": {"pin": "sesame"}})
        assert '"pin":"sealed:' in text


def test_a_form_is_sent_as_a_form(described, server):
    operation = with_body({"type": "object"}, "application/x-www-form-urlencoded")
    invoke(described(operation), body={"a": "x&y z", "b": [1, 2]})
    assert server.seen[0].body == b"a=x%26y%20z&b=1&b=2"
    assert server.seen[0].headers["Content-Type"] == "application/x-www-form-urlencoded"


def test_the_same_file_saved_another_way_makes_the_same_tool(offer, tmp_path):
    text, version = SHOP.read_text(), offer("refundOrder")["refundOrder"].version
    as_json = json.dumps(parsed(text.encode()), indent="\t")
    for content in [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("true", "yes")
        .replace("exclusiveMinimum: yes", "exclusiveMinimum: on")
        .encode(),
        as_json.encode("utf-8-sig"),
    ]:
        (tmp_path / "shop.yaml").write_bytes(content)
        assert offer("refundOrder")["refundOrder"].version == version


def test_a_change_of_where_it_acts_makes_a_new_version(offer, server, tmp_path):
    def version(**keys):
        return offer("refundOrder", **keys)["refundOrder"].version

    versions = [version(), version(base_url=server.url), version(headers={"X-Tenant": "b"})]
    assert version(token_env="OTHER") == versions[0]
    (tmp_path / "shop.yaml").write_text(SHOP.read_text().replace("}/refunds", "}/charges"))
    assert len({*versions, version()}) == 4


def test_a_file_that_cannot_be_used_says_why(offer, tmp_path):
    for content, fault in [
        (b'swagger: "2.0"', "This is Swagger 2. Convert"),
        (b"", "no OpenAPI file"),
        (b"<html>Log in</html>", "no OpenAPI file"),
        (b"openapi: 4.0.0", "only 3"),
        (b"openapi: 3.0", "no paths"),
        (b"openapi: 3.0.0\npaths:\n\t/a: 1", "Line 3 is not valid YAML"),
        (b"openapi: !!python/name:os.getcwd", "not valid YAML"),
        (b'{"openapi": "3.0.0",\n', "Line 2 is not valid JSON"),
        (b"openapi: caf\xe9", "Save it again as UTF-8"),
    ]:
        (tmp_path / "shop.yaml").write_bytes(content)
        with pytest.raises(DeclarationError, match=rf"^http\.shop: shop\.yaml: .*{fault}"):
            offer("getOrder")


def test_an_operation_that_cannot_be_used_says_why(described, server):
    def needing(name, place):
        return {"parameters": [{"name": name, "in": place, "required": True}]}

    loop = {"$ref": "#/components/schemas/Loop"}
    for operation, path, fault in [
        (with_body({"$ref": f"{server.url}/a.json"}), "/a", "Nothing is fetched"),
        (with_body({"$ref": "#/components/schemas/Gone"}), "/a", "which is not there"),
        (with_body(loop), "/a", "in a circle"),
        (with_body({}, "multipart/form-data"), "/a", "Only JSON and forms"),
        (with_body({"type": "file"}), "/a", "cannot be used"),
        (with_body({"exclusiveMinimum": "5"}), "/a", "'5' is not of type 'number'"),
        (with_body({"minimum": "5"}), "/a", "'5' is not of type 'number'"),
        (needing("X-Tenant", "header"), "/a", "needs the header X-Tenant"),
        (needing("id", "query"), "/a/{id}", "would be called 'id'"),
        ({"parameters": 5}, "/a", "is not valid OpenAPI"),
        ({}, "/../a", "Its path /../a cannot be used"),
    ]:
        with pytest.raises(DeclarationError, match=fault):
            described(operation, path, Loop=loop)
    assert not server.seen


@pytest.mark.parametrize("method", ["get", "head"])
def test_a_read_with_a_body_is_refused_and_not_sent_without_it(described, method):
    with pytest.raises(DeclarationError, match=f"requestBody, which a {method.upper()} is never"):
        described(with_body({"properties": {"query": {"type": "string"}}}), method=method)


@pytest.mark.parametrize("written", ["!!bool x", "!!timestamp x", '"\\UFFFFFFFF"', "\x07"])
def test_a_bad_tag_escape_or_character_is_refused_at_its_line(written):
    with pytest.raises(DeclarationError, match="Line 2 is not valid YAML"):
        parsed(f"title: {'é' * 30}\nopenapi: {written}\na: b\nc: d\n".encode())
