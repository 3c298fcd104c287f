"""A case as the keys of its file, and back. It refers to no row and holds no secret."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, TypeAdapter, ValidationError

from tools.base import canonical
from tools.base.errors import FieldError, Invalid
from tools.base.secrets import SEALED, new_wrapped_key, opened
from tools.base.text import is_storable
from tools.declaration.registry import loaded_tools
from tools.declaration.schemas import Schema, inside
from turns.actions.submit import normalize_input
from turns.evals.expectations import Expectations, Part, explain, unknown_tool
from turns.evals.values import types_in
from turns.models import AgentVersion, Brief, ItemKind
from turns.models.evaluation import EvalCase
from turns.models.item import SETTLED
from turns.models.replay import RecordedStep, Script

Keys = dict[str, Any]


class Bare(str):
    """A number or a truth value that was written with no quotes. It may have been meant as text."""


def _storable(text: str) -> str:
    if not is_storable(text):
        raise ValueError("The text holds a NUL or half of a character")
    return text


Storable = Annotated[str, AfterValidator(_storable)]


class Step(Part):
    tool: str
    kind: ItemKind = ItemKind.TOOL
    arguments: Keys = {}
    arguments_text: str | None = None
    """For what was not a JSON object in our own spelling."""
    edited_to: Keys | None = None
    status: Literal["committed", "failed", "rejected", "cancelled"] = "committed"
    result: Any = None
    artifact: str = ""
    error: Storable = ""
    error_code: Storable = ""


class Said(Part):
    role: Literal["user", "assistant"]
    text: str = ""
    blocks: list[Keys] = []


class Document(Part):
    message: Storable = ""
    input: Keys = {}
    expect: Keys
    record: list[Step] = []
    history: list[Said] = []
    brief: Keys = {}
    turn: UUID | None = None

    @classmethod
    def read(cls, keys: object) -> Self:
        known = [*cls.model_fields, *Step.model_fields, *Said.model_fields]
        with _within(known=known):
            return cls.model_validate(keys)

    def columns(self, version: AgentVersion) -> dict[str, str]:
        """Raises Invalid, with the path of each fault."""
        if not (self.message.strip() or self.input or version.schema):
            raise Invalid.field("message", "Say what the agent should do.")
        with _within("expect"):
            expected = Expectations.read(self.expect)
        with _within("brief"):
            brief = TypeAdapter(Brief).validate_python(_typed(self.brief))
        with opened(new_wrapped_key()):  # Only to validate: what it seals is not kept.
            steps = [_recorded(step, at) for at, step in enumerate(self.record)]
            input = _typed(self.input, None if brief.is_task else version.schema)
            with _within("input"):
                input_text = canonical.dumps(input)
                if not brief.is_task:
                    normalize_input(version, self.message, input, is_follow_up=bool(self.message))
        history = [_message(said, at) for at, said in enumerate(self.history)]
        return {
            "message": self.message,
            "input_text": input_text,
            "brief_text": brief.text,
            "script_text": Script(history=history, steps=steps).model_dump_json(),
            "expectations_text": expected.text,
        }


@contextmanager
def _within(*path: str | int, known: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except (Invalid, ValidationError) as error:
        if isinstance(error, Invalid):
            faults = list(error.fields) or [FieldError((), str(error))]
        else:
            faults = [explain(each, list(known)) for each in error.errors()]
        raise Invalid(fields=[FieldError((*path, *f.path), f.message) for f in faults]) from None


def _typed(value: Any, root: Schema | None = None, here: list[Schema] | None = None) -> Any:
    """`1042` is text where the schema takes text, and `5.00` then keeps its zeros."""
    here = [root or {}] if here is None else here
    if isinstance(value, dict):
        return {k: _typed(each, root, inside(here, k, root or {})) for k, each in value.items()}
    if isinstance(value, list):
        return [_typed(each, root, inside(here, at, root or {})) for at, each in enumerate(value)]
    if not isinstance(value, Bare):
        return value
    types = types_in(here)
    is_text = "string" in types and not types & {"integer", "boolean"}
    return str(value) if is_text else canonical.loads(value.lower())


def _recorded(step: Step, at: int) -> RecordedStep:
    with _within("record", at, "arguments"):
        proposed = step.arguments_text or _arguments_text(step, step.arguments)
    with _within("record", at, "edited_to"):
        edited = "" if step.edited_to is None else _arguments_text(step, step.edited_to)
    with _within("record", at, "result"):
        canonical.dumps(result := _typed(step.result))
    if step.kind == ItemKind.TOOL and step.status == "committed" and step.tool not in loaded_tools:
        raise Invalid(fields=[FieldError(("record", at, "tool"), unknown_tool(step.tool))])
    is_done = step.status == "committed"
    return RecordedStep(
        ordinal=at + 1,
        kind=step.kind,
        tool=step.tool,
        proposed_text=proposed,
        arguments_text=edited,
        was_edited=bool(edited),
        status=step.status,
        result_text=json.dumps(result, ensure_ascii=False, default=str) if is_done else "",
        artifact_id=step.artifact,
        error=step.error,
        error_code=step.error_code,
    )


def _arguments_text(step: Step, given: Keys) -> str:
    tool = loaded_tools.get(step.tool)
    arguments = _typed(given, tool.parameters.schema if tool else None)
    if tool and step.kind == ItemKind.TOOL and step.status == "committed":
        tool.parameters.normalize(arguments)  # Else no call could ever be answered by it.
    return canonical.dumps(arguments)


def _message(said: Said, at: int) -> Keys:
    blocks = [*([{"type": "text", "text": said.text}] if said.text else []), *_typed(said.blocks)]
    with _within("history", at):
        if not blocks or not all(isinstance(each.get("type"), str) for each in blocks):
            raise Invalid("Give its text, or blocks that each have a type.")
        canonical.dumps(blocks)
    return {"role": said.role, "content": blocks}


def keys_of(case: EvalCase) -> Keys:
    script = case.script
    if any(step.is_sensitive for step in script.steps):
        raise Invalid("Its record holds a sensitive result, which is not written to files.")
    keys = {
        "message": case.message,
        "input": json.loads(case.input_text),
        "expect": json.loads(case.expectations_text),
        "record": [_step_keys(step) for step in script.steps],
        "history": [_said_keys(message) for message in script.history],
        "brief": json.loads(case.brief_text or "{}"),
        "turn": str(case.source_turn_id or ""),
    }
    return _without_secrets({key: each for key, each in keys.items() if each or key == "expect"})


def _step_keys(step: RecordedStep) -> Keys:
    keys = {
        "tool": step.tool,
        "kind": "" if step.kind == ItemKind.TOOL else step.kind,
        **_argument_keys(step),
        "status": step.status if step.status in SETTLED else "failed",
        "artifact": step.artifact_id,
        "error": step.error,
        "error_code": step.error_code,
    }
    keys = {key: each for key, each in keys.items() if each not in ("", {})}
    if step.was_edited:
        keys["edited_to"] = json.loads(step.arguments_text)
    if step.result_text:
        del keys["status"]
        keys["result"] = json.loads(step.result_text)
    return keys


def _argument_keys(step: RecordedStep) -> Keys:
    text = step.proposed_text if step.was_edited else step.arguments_text or step.proposed_text
    try:
        arguments = json.loads(canonical.dumps(canonical.loads(text)))
    except Invalid:
        arguments = None
    is_read_loosely = step.kind == ItemKind.TOOL or step.proposed_by
    if isinstance(arguments, dict) and (is_read_loosely or canonical.spell(arguments) == text):
        return {"arguments": arguments}
    return {"arguments_text": text}


def _said_keys(message: Keys) -> Keys:
    blocks = message["content"]
    is_plain = len(blocks) == 1 and blocks[0].keys() == {"type", "text"} and blocks[0]["text"]
    said = {"text": blocks[0]["text"]} if is_plain else {"blocks": blocks}
    return {"role": message["role"], **said}


def _without_secrets(keys: Keys) -> Keys:
    """Sealed text opens only in its own installation. A stand-in serves a replay as well."""
    numbers: dict[str, int] = {}
    text = SEALED.sub(
        lambda found: f"(secret {numbers.setdefault(found[0], len(numbers) + 1)})", json.dumps(keys)
    )
    return dict(json.loads(text))
