import json
import logging
import traceback
from pathlib import Path

from tools.base.errors import Invalid
from tools.base.secrets import KeyUnavailable, scrub
from tools.base.text import describe
from turns.engine.interrupts import Failed, Paused
from turns.engine.results import as_text, to_result
from turns.engine.steps import Steps
from turns.planners.playbook.declaration import Playbook, loaded_playbooks
from turns.planners.playbook.errors import Rejected, StepError
from turns.planners.playbook.run import Run

logger = logging.getLogger(__name__)


def plan(steps: Steps) -> str:
    name = steps.turn.brief.playbook or steps.turn.version.agent.name
    playbook = loaded_playbooks.get(name)
    if playbook is None:
        error = f"This worker has no playbook named {name}. Restore it and retry, or cancel."
        raise Paused.for_operator("playbook_missing", error)
    try:
        arguments = playbook.parameters.parse(steps.turn.input_text)
    except KeyUnavailable as missing:
        raise Paused.for_operator(missing.code, f"{missing} Restore it and retry.") from None
    except Invalid as invalid:
        error = f"The playbook no longer accepts this turn's input. {invalid}"
        raise Paused.for_operator("playbook_changed", error) from None

    playbook.prepare(steps)
    run = Run(steps)
    try:
        returned = playbook.function(run, **arguments)
    except BaseException as raised:
        run._finish()
        raise _failure(playbook, raised, steps) from None
    run._finish()
    if steps.turn.brief.is_task and playbook.result_type:  # Its parent reads this back as JSON.
        return to_result(returned).text
    return "" if returned is None else as_text(json.loads(to_result(returned).text))


def _failure(playbook: Playbook, raised: BaseException, steps: Steps) -> Failed:
    # A playbook may wrap a step's error in its own. That step still ended the turn.
    cause: BaseException | None = raised
    while cause and not isinstance(cause, StepError):
        cause = cause.__context__
    # Later steps were chosen in the knowledge of this failure, so only the last can be reopened.
    is_last = isinstance(cause, StepError) and cause.seen_through == len(steps.items)
    reopens = cause.ordinal if is_last and isinstance(cause, StepError) else None
    if isinstance(raised, StepError):
        step = f"{steps.items[raised.ordinal - 1]}: " if raised.ordinal else ""
        code = raised.code or ("rejected" if isinstance(raised, Rejected) else "step_failed")
        return Failed(code, f"{step}{scrub(str(raised.reason))}", reopens)
    logger.warning("Playbook %s raised in turn %s", playbook.name, steps.turn.pk, exc_info=raised)
    return Failed("playbook_error", f"{describe(raised)} ({_place(playbook, raised)})", reopens)


def _place(playbook: Playbook, raised: BaseException) -> str:
    file = playbook.function.__code__.co_filename
    frames = traceback.extract_tb(raised.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    return f"{Path(file).name}, line {lines[-1]}" if lines else Path(file).name
