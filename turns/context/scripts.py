"""A turn as a script: all that a replay of it needs, in a form that refers to no row."""

from turns.context.attachments import KINDS
from turns.context.entries import text_block
from turns.context.history import History
from turns.context.prompt import Prompt, joined
from turns.engine.results import as_json, is_withheld
from turns.models import AgentPlanItem, AgentTurn, ItemKind, ItemStatus
from turns.models.replay import RecordedStep, Script
from turns.providers.interface import CATCHABLE, Block


def script_of(turn: AgentTurn, *, from_ordinal: int = 1) -> Script:
    """The model's replies before that step are kept, and it is asked again for the rest."""
    steps, prompt_text = [], ""
    for item in turn.items.select_related("request", "artifact"):
        if item.kind == ItemKind.PROMPT:
            prompt_text = item.proposed_text
        elif item.kind == ItemKind.MODEL:
            # A playbook may have gone another way because of a failure, so that is kept too.
            is_answer = item.status == ItemStatus.COMMITTED or item.error_code in CATCHABLE
            if item.ordinal < from_ordinal and is_answer:
                steps.append(_recorded(item, prompt_text))
        elif item.kind != ItemKind.COMPACTION:
            steps.append(_recorded(item, item.proposed_text))
    history = History(turn, seed=turn.replay.script.history if turn.is_replay else (), own=False)
    past = Prompt("", "", [])
    past.add("user", history.opening)
    for entry in history.earlier:
        past.add_entry(entry, reads=KINDS.values())
    return Script(history=[joined([part], _without_files)[0] for part in past.parts], steps=steps)


def _recorded(item: AgentPlanItem, proposed_text: str) -> RecordedStep:
    return RecordedStep(
        ordinal=item.ordinal,
        kind=item.kind,
        tool=item.tool,
        proposed_by=item.proposed_by,
        proposed_text=proposed_text,
        arguments_text=item.arguments_text if item.kind == ItemKind.TOOL else "",
        was_edited=item.kind == ItemKind.TOOL and item.was_edited,
        status=item.status,
        result_text=as_json(item.whole_result) if item.status == ItemStatus.COMMITTED else "",
        artifact_id=str(item.artifact_id or ""),
        is_sensitive=is_withheld(item),
        error=item.error,
        error_code=item.error_code,
    )


def _without_files(block: Block) -> Block:
    return text_block("(A replay leaves this file out.)") if block["type"] in KINDS else block
