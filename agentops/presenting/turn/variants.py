"""Which of `sentences.VARIANTS` tells an event best."""

from typing import Any

from turns.engine.recording import NOT_RECORDED
from turns.models import AgentEvent, AgentPlanItem, Event, ItemKind
from turns.providers.interface import CONTEXT_FULL
from turns.reports.replies import StoredReply
from turns.reports.sources import announces_a_plan

UNKNOWN_CODES = ("exception", "timeout", "worker_lost")
"""An attempt at a write that ends with one of these did not fail: it may have happened."""
ANNOUNCING = (Event.TOOL_PROPOSED, Event.TOOL_STARTED, Event.TOOL_COMPLETED, Event.VALUE_RECORDED)

Data = dict[str, Any]


def variant_of(event: AgentEvent, data: Data, item: AgentPlanItem | None) -> str:
    if item and event.type in ANNOUNCING and announces_a_plan(item):
        return "plan"
    if found := _for_a_model_call(event, data, item) or _in_a_family(event, data):
        return found
    match event.type:
        case Event.TOOL_STARTED if data.get("resend"):
            return "resend"
        case Event.TOOL_STARTED | Event.MODEL_STARTED if data.get("attempt", 1) > 1:
            return "again"
        case Event.TOOL_PROGRESS if "done" in data:
            return "measured" if "total" in data else "counted"
        case Event.TOOL_COMPLETED | Event.TASK_COMPLETED if event.note:
            return "flagged"
        case Event.TOOL_FAILED | Event.MODEL_FAILED | Event.ITEM_CANCELLED if "attempt" in data:
            is_unknown = item and item.writes and data["code"] in UNKNOWN_CODES
            return "unknown" if is_unknown else "attempt"
        case Event.APPROVAL_GIVEN:
            marks = {
                "partial": data.get("granted") is False,
                "standing_in": "stands_in_for" in data,
            }
            return "_".join(mark for mark, holds in marks.items() if holds)
        case Event.APPROVAL_ASSIGNED if event.actor:
            return "claimed" if data.get("claimed") else "handed"
        case Event.APPROVAL_ASSIGNED if data.get("owner") is None:
            return "nobody"
        case Event.LATE_RESULT if "result_digest" in data:
            return "result"
        case Event.DOUBT_REMAINS if event.actor:
            return "asked"
        case Event.DOUBT_RESOLVED:
            return f"{data.get('by')}_{data.get('outcome')}"
        case Event.WAIT_STARTED | Event.WAIT_ENDED | Event.WAIT_TIMED_OUT if item:
            return item.kind
    return str(data.get("by") or data.get("waiting_for") or data.get("cause") or "")


def _for_a_model_call(event: AgentEvent, data: Data, item: AgentPlanItem | None) -> str:
    match event.type:
        case Event.MODEL_STARTED if data.get("fallback"):
            return "fallback"
        case Event.MODEL_STARTED | Event.MODEL_COMPLETED if (
            item and item.kind == ItemKind.COMPACTION
        ):
            return "summary"
        case Event.MODEL_COMPLETED if item and _was_sent_back(item):
            return "repair"
        case Event.MODEL_FAILED if data["code"] == CONTEXT_FULL:
            return "too_long"
        case Event.STEP_REPLAYED if item and item.kind == ItemKind.MODEL:
            return "reply"
    return ""


def _was_sent_back(item: AgentPlanItem) -> bool:
    """A list that has left results unread is not made to read them one by one."""
    is_read = "result_text" not in item.get_deferred_fields()
    return is_read and bool(StoredReply.of(item.result_text).repair)


def _in_a_family(event: AgentEvent, data: Data) -> str:
    """What a task has from its parent, and a replay from its source."""
    match event.type:
        case Event.TURN_SUBMITTED if "parent" in data:
            return "task"
        case Event.TURN_SUBMITTED if "script_digest" in data:
            return "replay"
        case Event.FILE_ATTACHED if "ordinal" in data:
            return "made"
        case Event.FILE_ATTACHED if event.actor_id is None:
            return "copied"
        case Event.LABEL_ADDED if "ordinal" not in data:
            return "inherited"
        case Event.CANCEL_REQUESTED:
            return str(data.get("code", ""))
        case Event.STEP_REPLAYED if data.get("code") == NOT_RECORDED:
            return "missing"
    return ""
