"""`run.task` and `run.tasks`: work that a playbook hands to a model, or to another playbook."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tools.base import canonical
from tools.base.errors import Invalid
from turns.engine.interrupts import Failed
from turns.engine.steps import Steps
from turns.engine.tasks.starting import Delegation, depth_fault, start_task
from turns.models import AgentPlanItem, Brief, ItemKind, ItemStatus
from turns.planners.model.output import Output
from turns.planners.playbook.errors import InvalidOutput, error_of
from turns.planners.playbook.own_steps import OwnSteps
from turns.planners.playbook.prompting import Asked
from turns.providers.interface import INVALID_OUTPUT

if TYPE_CHECKING:
    from turns.planners.playbook.declaration import Playbook


class Task:
    """Words for a model, with the options of `run.prompt`. Or a playbook, with its `input`."""

    def __init__(
        self, work: "str | Playbook", /, *, input: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        if isinstance(work, str):
            if input is not None or "repairs" in options:
                raise TypeError("A task for a model takes neither input nor repairs.")
            asked = Asked.of(work, **options)
            self.delegation = Delegation(asked.brief, asked.text, asked.input_text)
            self.proposed_text, self.output = asked.proposed_text, asked.output
        elif hasattr(work, "code_digest") and not options:
            self._for_playbook(work, input or {})
        else:
            raise TypeError("A task is words and options, or a playbook and input={...}.")

    def _for_playbook(self, playbook: "Playbook", input: Mapping[str, Any]) -> None:
        try:
            given = playbook.parameters.sealed(json.loads(canonical.dumps(input)))
            input_text = playbook.parameters.normalize(given)
        except Invalid as invalid:
            raise ValueError(f"The input for {playbook.name} is not valid. {invalid}") from None
        self.delegation = Delegation(Brief(playbook=playbook.name), input_text=input_text)
        self.proposed_text = canonical.spell({"playbook": playbook.name, "input": given})
        self.output = Output.of(playbook.result_type) if playbook.result_type else None


def delegate(
    steps: Steps, own: OwnSteps, tasks: Sequence[Task], at_once: int
) -> list[tuple[AgentPlanItem, str]]:
    """Each task's step and its output, once all have ended."""

    def begin(task: Task) -> AgentPlanItem:
        given = replace(task.delegation, brief=replace(task.delegation.brief, at_once=at_once))

        def start(item: AgentPlanItem) -> None:
            if fault := depth_fault(steps.turn):
                raise Failed("task_depth", fault)
            start_task(steps.turn, item, given)

        return own.begin(ItemKind.TASK, "run.task", task.proposed_text, given.title, start)

    items = [begin(task) for task in tasks]
    steps.settle(items)
    return [(item, item.whole_result) for item in items]


def result_of(task: Task, item: AgentPlanItem, text: str) -> Any:
    """The value, or the error that stands for it."""
    if item.status != ItemStatus.COMMITTED:
        return error_of(item)
    if task.output is None:
        return text
    try:
        return task.output.parse(text)
    except Invalid as invalid:
        reason = f"The task's result does not fit its type. {invalid}"
        return InvalidOutput(reason, code=INVALID_OUTPUT)
