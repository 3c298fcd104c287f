"""`run.prompt`: a playbook's turn to speak in its session's conversation."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from tools.base import canonical
from tools.base.errors import Invalid, suggestion
from tools.base.limits import limits
from tools.base.secrets import scrub
from tools.base.text import shorten, storable
from tools.declaration.files import File
from tools.declaration.registry import loaded_tools
from tools.declaration.tool import NAME, AnyTool, Tool
from turns.engine.events import digest, record
from turns.engine.interrupts import Paused
from turns.engine.steps import Steps
from turns.models import AgentPlanItem, Brief, Event, ItemKind, ItemStatus
from turns.planners.model.output import REPAIRS, Output
from turns.planners.model.talk import Talk
from turns.planners.playbook.own_steps import OwnSteps
from turns.providers.naming import model_fault


@dataclass(frozen=True)
class Asked:
    """Words for a model, with their options, checked before anything is recorded."""

    text: str
    attachments: list[File]
    brief: Brief
    output: Output | None

    @classmethod
    def of(
        cls,
        text: str,
        *,
        schema: Any = None,
        tools: Iterable[AnyTool | str] = (),
        role: str = "",
        model: str = "",
        attachments: Iterable[File] = (),
        repairs: int = REPAIRS,
    ) -> "Asked":
        if not isinstance(text, str) or not text.strip():
            raise ValueError("A prompt needs words.")
        if len((text := storable(scrub(text))).encode()) > (most := limits().arguments_bytes):
            raise ValueError(f"A prompt has at most {most:,} bytes (limits.arguments_bytes).")
        if model and (fault := model_fault(model, settings.PROVIDERS)):
            raise ValueError(fault)
        if role and not NAME.fullmatch(role):
            raise ValueError(f"A role is the name of a file in roles/, without .md, not {role!r}.")
        if not isinstance(repairs, int) or not 0 <= repairs <= 10:
            raise ValueError(f"repairs is a number from 0 to 10, not {repairs!r}.")
        files = [attachments] if isinstance(attachments, File) else list(attachments)
        if not all(isinstance(each, File) for each in files):
            raise TypeError("An attachment is a File, such as one from the playbook's form.")
        output = None if schema is None else Output.of(schema, repairs)
        names = [_name_of(each) for each in ([tools] if isinstance(tools, Tool | str) else tools)]
        brief = Brief(role, model, names, output.schema if output else None)
        return cls(text, files, brief, output)

    @property
    def input_text(self) -> str:
        return canonical.dumps({"attachments": self.attachments} if self.attachments else {})

    @property
    def proposed_text(self) -> str:
        """What replay compares. The model, role, tools and schema may change under a turn."""
        return canonical.spell({"text": self.text} | json.loads(self.input_text))


def prompt(steps: Steps, own: OwnSteps, asked: Asked) -> tuple[AgentPlanItem, Any]:
    """The last model call, and what it answered."""

    def start(item: AgentPlanItem) -> None:
        item.result_text = "null"
        item.move_to(ItemStatus.COMMITTED)
        item.save()
        record(
            steps.turn,
            Event.PROMPT_RECORDED,
            item=item,
            proposal_digest=digest(steps.turn, f"{item.tool}\n{item.proposed_text}"),
            result_digest=digest(steps.turn, item.result_text),
        )

    summary = shorten(" ".join(asked.text.split()), 120)
    item = own.begin(ItemKind.PROMPT, "run.prompt", asked.proposed_text, summary, start)
    last = Talk(steps, asked.brief, asked.output, item).finish()
    if last.status != ItemStatus.COMMITTED:
        return last, None
    if asked.output is None:
        return last, last.result["text"]
    try:
        return last, asked.output.parse(last.result["output"] or last.result["text"])
    except Invalid as invalid:
        error = f"The answer at step {last.ordinal} no longer fits its schema. {invalid}"
        raise Paused.for_operator("playbook_changed", error) from None


def _name_of(tool: object) -> str:
    """One of our own tools, such as `task` or `ask`, is given by its name."""
    name = tool.name if isinstance(tool, Tool) else tool
    if not isinstance(name, str) or not (name in loaded_tools or loaded_tools.may_come(name)):
        hint = suggestion(str(name), loaded_tools)
        raise TypeError(f"tools takes functions declared with @tool, not {tool!r}.{hint}")
    return name
