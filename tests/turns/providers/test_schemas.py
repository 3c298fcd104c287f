from datetime import date
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field, create_model

from turns.providers.schemas import Grammar

pytestmark = pytest.mark.once


class Line(BaseModel):
    pattern: str = Field(pattern="^A", max_length=3, description="A field named as a keyword.")
    on: date | None = None


class Tree(BaseModel):
    children: list["Tree"]


def test_references_are_written_out_and_bounds_are_left_to_the_engine():
    order = create_model("Order", lines=(list[Line], Field(min_length=2)), kind=Literal["a", 1])
    closed = {"type": "object", "additionalProperties": False}
    properties = {
        "pattern": {"type": "string", "description": "A field named as a keyword."},
        "on": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
    }
    line = {**closed, "properties": properties, "required": ["pattern"]}
    kinds = [{"type": "string", "enum": ["a"]}, {"type": "integer", "enum": [1]}]
    assert Grammar(order.model_json_schema()).schema == {
        **closed,
        "properties": {"lines": {"type": "array", "items": line}, "kind": {"anyOf": kinds}},
        "required": ["lines", "kind"],
    }


@pytest.mark.parametrize("shape", [dict[str, int], Any, list[Any], tuple[int, str], Tree])
def test_a_shape_that_cannot_be_said_is_not_narrowed(shape):
    assert Grammar(create_model("Odd", value=(shape, ...)).model_json_schema()).schema is None
