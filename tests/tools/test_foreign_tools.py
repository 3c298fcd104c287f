import json
from decimal import Decimal

import pytest

from agentops.sdk import Run, ToolContext
from tools.base.errors import DeclarationError, Invalid
from tools.declaration import schemas
from tools.declaration.foreign.tool import ForeignTool
from turns.context.setup import Setup

pytestmark = pytest.mark.once

SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "order-id": {"type": "string"},
        "amount": {"type": ["number", "null"], "minimum": 0},
        "lines": {"type": "array", "items": {"$ref": "#/definitions/line"}},
        "copy": {"$ref": "#/properties/order-id"},
        "pin": {"type": "string", "format": "password"},
    },
    "required": ["order-id"],
    "definitions": {
        "line": {
            "type": "object",
            "properties": {"count": {"type": "integer"}, "part": {"$ref": "#/definitions/line"}},
        }
    },
}
PLAIN = SCHEMA | {"properties": {k: v for k, v in SCHEMA["properties"].items() if k != "pin"}}


def echo(ctx: ToolContext, arguments: dict) -> dict:
    return {"length": len(arguments.get("pin", "")), **arguments}


def declared(schema=PLAIN, **options):
    return ForeignTool(echo, name="echo", schema=schema, **options)


def test_a_number_in_text_is_coerced_only_where_nothing_else_may_stand():
    given = {"order-id": "7", "amount": Decimal("19.99"), "lines": [{"part": {"count": "2"}}]}
    assert json.loads(declared().parameters.normalize(given)) == {
        "order-id": "7",
        "amount": 19.99,
        "lines": [{"part": {"count": 2}}],
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "'order-id' is a required property"),
        ({"order-id": "7", "amonut": 1}, "There is no such field. Did you mean 'amount'?"),
        ({"order-id": "7", "amount": "0.12345678901234567890"}, "amount: "),
        ({"order-id": "7", "amount": -1}, "amount: "),
        ({"order-id": "7", "copy": 7}, "copy: 7 is not of type 'string'"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(given, message):
    with pytest.raises(Invalid) as refusal:
        declared().parameters.normalize(given)
    assert message in str(refusal.value)


def test_rules_can_follow_the_schema():
    schema = declared().parameters.schema
    assert [each["type"] for each in schemas.at(schema, ["amount"])] == ["number", "null"]
    assert schemas.at(schema, ["lines", "*", "part", "count"]) == [{"type": "integer"}]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"$ref": "http://127.0.0.1:1/a"}}}, "Nothing is fetched"),
        ({"properties": {"a": {"$ref": "#/$defs/b"}}}, "which is not there"),
        ({"properties": {"a": {"$ref": "#/properties/a"}}}, "in a circle"),
        ({"type": "array"}, "must describe an object"),
        ({"type": "thing"}, "cannot be used"),
        ({"$schema": 7}, "cannot be used"),
    ],
)
def test_a_schema_that_cannot_work_is_refused(schema, message):
    with pytest.raises(DeclarationError, match=message):
        declared(schema)


def test_a_new_description_is_a_new_version():
    assert declared(description="Echoes.").version != declared(description="Deletes.").version


def test_it_runs_by_name_with_its_secret_sealed(engine):
    engine.install(declared(SCHEMA, summary="Echo {order-id}{copy}"))

    def by_name(run: Run) -> int:
        return run.call("echo", **{"order-id": "7", "pin": "4711-4711"})["length"]

    turn = engine.play(by_name)
    assert engine.request(turn).summary == "Echo 7"
    engine.approve(turn)
    item = turn.items.get()
    assert turn.output_text == "9"
    assert "4711-4711" not in item.proposed_text + item.arguments_text + item.result_text


def test_a_price_is_a_multiple_of_a_cent():
    parameters = declared({"properties": {"price": {"multipleOf": 0.01}}}).parameters
    assert parameters.normalize({"price": 19.99}) == '{"price":19.99}'
    with pytest.raises(Invalid, match="not a multiple"):
        parameters.normalize({"price": 19.995})


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/all", "$defs": {"all": {"properties": {"dry_run": {}}}}},
        {"allOf": [{"properties": {"dry_run": {}}}]},
        {"properties": {"dry_run": {}}, "anyOf": [{"required": ["dry_run"]}, {"required": ["b"]}]},
        {"required": ["dry_run"]},
    ],
)
def test_a_misspelt_argument_is_refused_however_the_schema_names_it(schema):
    parameters = declared(schema).parameters
    assert parameters.normalize({"dry_run": True}) == '{"dry_run":true}'
    with pytest.raises(Invalid, match="dryrun: There is no such field"):
        parameters.normalize({"dry_run": True, "dryrun": True})


def test_a_branch_may_allow_any_argument():
    parameters = declared({"allOf": [{"additionalProperties": {"type": "integer"}}]}).parameters
    assert parameters.normalize({"any": 1}) == '{"any":1}'


def test_a_model_is_told_in_words_of_a_schema_that_branches_at_its_top(engine):
    engine.install(declared(PLAIN | {"anyOf": [{"required": ["amount"]}, {"required": ["copy"]}]}))
    [told] = Setup([], "", ["echo"], [], None).declared_tools(with_artifacts=False)
    assert "anyOf" not in told["input_schema"]
    assert '{"required": ["copy"]}' in told["input_schema"]["description"]
