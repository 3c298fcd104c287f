"""Turning whatever a tool returned into text that can always be stored."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, SecretStr
from pydantic_core import to_jsonable_python

from tools.base.limits import limits
from tools.base.secrets import scrub, vault
from tools.base.text import describe, encodable, shorten
from tools.declaration.tool import AnyTool
from turns.engine.events import digest
from turns.models import AgentPlanItem, AgentTurn, Artifact

PREVIEW_CHARACTERS = 4000


@dataclass(frozen=True)
class Result:
    text: str
    """JSON."""
    code: str = ""
    problem: str = ""
    """Why `text` is not what the tool returned, or not what it declared."""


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
    result = to_result(value)
    if not result.problem and (mismatch := tool.result_type.mismatch(value, result.text)):
        problem = f"The result does not have the type that {tool.name} declares. {mismatch}"
        return Result(result.text, "unexpected_result", problem)
    return result


def keep(turn: AgentTurn, item: AgentPlanItem, result: Result) -> None:
    """Put the result on the item. A large one becomes an artifact, and leaves a preview."""
    content = result.text.encode()
    item.result_text = result.text
    if len(content) > limits().inline_result_bytes:
        item.artifact = Artifact.objects.create(
            turn=turn,
            name=f"{item.tool}-{item.ordinal}.json",
            media_type="application/json",
            size=len(content),
            digest=digest(turn, result.text),
            content=content,
        )
        readable = json.loads(result.text) if result.text.startswith('"') else result.text
        item.result_text = as_json(shorten(readable, PREVIEW_CHARACTERS))


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else as_json(value)


def _lost(code: str, problem: str) -> Result:
    return Result(as_json(problem), code, problem)


def as_json(plain: object) -> str:
    return json.dumps(plain, ensure_ascii=False, allow_nan=False)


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
