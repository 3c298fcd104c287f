"""Turning whatever a tool returned into text that can always be stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, SecretStr
from pydantic_core import to_jsonable_python

from tools.base.limits import limits
from tools.base.secrets import scrub, vault
from tools.base.text import describe, encodable, shorten, storable
from tools.declaration.context import ToolContext
from tools.declaration.files import File
from tools.declaration.modes import Flow
from tools.declaration.registry import loaded_tools
from tools.declaration.tool import AnyTool
from turns.engine.events import digest
from turns.engine.labels import add_labels
from turns.models import AgentPlanItem, AgentTurn, Artifact
from turns.models.item import INCOMPLETE

PREVIEW_CHARACTERS = 4000
NO_PREVIEW = '""'


@dataclass(frozen=True)
class Result:
    text: str
    """JSON."""
    code: str = ""
    problem: str = ""
    """Why `text` is not what the tool returned, or not what it declared."""
    is_sensitive: bool = False
    """By a record or by the tool that ran, whatever its tool declares today."""
    files: Mapping[File, bytes] = field(default_factory=dict, repr=False)
    """Those that the call made, and that are not stored yet."""


def to_result(value: object) -> Result:
    try:
        text = encodable(as_json(_plain(value, limits().json_depth)))
    except Exception as error:
        return _lost("unstorable_result", f"The result cannot be stored. {describe(error)}")
    if len(text.encode()) > (most := limits().result_bytes):
        problem = f"The result is larger than {most:,} bytes (limits.result_bytes)."
        return _lost("result_too_large", problem)
    return Result(text)


def checked_result(tool: AnyTool, value: object) -> Result:
    result = replace(to_result(value), is_sensitive=tool.sensitive)
    if not result.problem and (mismatch := tool.result_type.mismatch(value, result.text)):
        problem = f"The result does not have the type that {tool.name} declares."
        detail = "" if tool.sensitive else f" {mismatch}"  # It can quote the result's keys.
        return replace(result, code="unexpected_result", problem=problem + detail)
    return result


def with_remarks(result: Result, context: ToolContext) -> Result:
    """Add the files that the call made, and what it said that it left undone."""
    if shortfall := shorten(storable(scrub(context.shortfall)), 2000):
        result = replace(result, code=INCOMPLETE, problem=f"{shortfall} {result.problem}".strip())
    return replace(result, files=context.made)


def keep(turn: AgentTurn, item: AgentPlanItem, result: Result) -> None:
    """Put the result on the item. A large one becomes an artifact, and leaves a preview.

    A sensitive one becomes an artifact whatever its size, and leaves none.
    """
    content, tool = result.text.encode(), loaded_tools.get(item.tool)
    is_sensitive = result.is_sensitive or bool(tool and tool.sensitive)
    item.result_text = NO_PREVIEW if is_sensitive else result.text
    if is_sensitive or len(content) > limits().inline_result_bytes:
        item.artifact = Artifact.objects.create(
            turn=turn,
            name=f"{item.tool}-{item.ordinal}.json",
            media_type="application/json",
            size=len(content),
            digest=digest(turn, result.text),
            content=content,
        )
    if is_sensitive:
        add_labels(turn, [Flow.PRIVATE], item=item)  # In a replay, no gate has done so.
    elif len(content) > limits().inline_result_bytes:
        item.result_text = as_json(shorten(readable(result.text), PREVIEW_CHARACTERS))


def is_withheld(item: AgentPlanItem) -> bool:
    """Whether its result is sensitive, and so is only in its artifact."""
    return item.artifact_id is not None and item.result_text == NO_PREVIEW


def readable(text: str) -> str:
    """Stored JSON as a model reads it: a string loses its quotes and escapes."""
    return str(json.loads(text)) if text.startswith('"') else text


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else as_json(value)


def _lost(code: str, problem: str) -> Result:
    return Result(as_json(problem), code, problem)


def as_json(plain: object) -> str:
    return json.dumps(plain, ensure_ascii=False, allow_nan=False)


def size_of(plain: object) -> int:
    return len(as_json(plain).encode())


def _plain(value: Any, depth_left: int) -> Any:
    # Not Pydantic's own walk, which gives up on a lone surrogate that we can simply replace.
    if depth_left < 0:
        raise ValueError(f"It is nested more than {limits().json_depth} deep (limits.json_depth).")
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, SecretStr):  # It can be passed on to a secret parameter, unseen.
        return vault().seal(value.get_secret_value())
    if isinstance(value, BaseModel):
        return _plain(value.model_dump(by_alias=True), depth_left)
    if isinstance(value, dict):
        return {
            as_text(_plain(key, 1)): _plain(each, depth_left - 1) for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [_plain(each, depth_left - 1) for each in value]
    if isinstance(value, float):
        return value if value - value == 0 else str(value)  # JSON has no NaN or infinity.
    return _plain(to_jsonable_python(value), depth_left)
