from turns.context.setup import brief_of
from turns.engine.interrupts import Failed
from turns.engine.steps import Steps
from turns.models import ItemStatus
from turns.planners.model.output import Output
from turns.planners.model.talk import Talk


def plan(steps: Steps) -> str:
    """Ask the model, settle the calls that it makes, and ask again, until it answers in words."""
    brief = brief_of(steps.turn)
    last = Talk(steps, brief, Output(brief.schema) if brief.schema else None).finish()
    if last.status != ItemStatus.COMMITTED:
        raise Failed(last.error_code, f"{last}: {last.error}", last.ordinal)
    return str(last.result["output"] or last.result["text"])
