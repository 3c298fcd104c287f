"""What a model is told of each call that it made."""

from turns.engine.results import as_text, is_withheld
from turns.models import AgentPlanItem, ItemKind, ItemStatus
from turns.models.item import INCOMPLETE
from turns.providers.interface import Block


def result_block(call: AgentPlanItem) -> Block:
    """Its `tool_use_id` is set as the prompt is put together."""
    text = _outcome_in_words(call)
    if call.was_edited:
        text = f"A reviewer edited this call's arguments to {call.arguments_text}.\n\n{text}"
    block: Block = {"type": "tool_result", "tool_use_id": "", "content": text}
    return block if call.status == ItemStatus.COMMITTED else {**block, "is_error": True}


def _outcome_in_words(call: AgentPlanItem) -> str:
    match call.status:
        case ItemStatus.COMMITTED if call.kind == ItemKind.TASK:
            return f"{_result(call)}\n\n{call.error}".strip()
        case ItemStatus.COMMITTED if call.error_code == INCOMPLETE:
            return f"The call was carried out only in part. {call.error}\n\n{_result(call)}"
        case ItemStatus.COMMITTED if call.error:
            return f"The call was carried out. {call.error}"
        case ItemStatus.COMMITTED:
            return _result(call)
        case ItemStatus.FAILED | ItemStatus.CANCELLED if call.kind == ItemKind.TASK:
            return call.error
        case ItemStatus.REJECTED if call.error_code == "rejected":
            return f"A reviewer rejected this call, so it did not run. Their reason: {call.error}"
        case ItemStatus.REJECTED | ItemStatus.CANCELLED:
            return f"This call did not run. {call.error}"
        case ItemStatus.FAILED:
            return f"This call failed. {call.error}"
        case _:
            return "The outcome of this call is unknown: it may have happened. Do not repeat it."


def _result(call: AgentPlanItem) -> str:
    if is_withheld(call):
        return (
            f"[The result is sensitive, so it is not shown. It is the artifact {call.artifact_id}. "
            "Give that id to a tool that takes one, or use search_artifact or read_artifact for "
            "only what you need.]"
        )
    text = as_text(call.result)
    if call.artifact_id:
        return (
            f"{text}\n\n[This is only the start. The whole result is the artifact "
            f"{call.artifact_id}. Use read_artifact or search_artifact.]"
        )
    return text if text.strip() else "(no output)"
