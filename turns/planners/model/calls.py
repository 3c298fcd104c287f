"""A model call as a durable step."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from django.conf import settings

from tools.base import faults
from tools.base.faults import Point
from tools.base.text import describe, encodable, message_of, storable
from tools.declaration.retry import Retry
from tools.declaration.runner import Ending
from turns.engine import limits, outcomes
from turns.engine.events import digest
from turns.engine.holds import circuits
from turns.engine.holds.capacity import take_room
from turns.engine.holds.hold import Hold
from turns.engine.holds.pauses import pause_on
from turns.engine.interrupts import LeaseLost
from turns.engine.proposals import sealed_proposal
from turns.engine.steps import Steps
from turns.models import AgentPlanItem, Draft, ItemStatus
from turns.planners.model.conversation import Conversation
from turns.providers.adapters import complete
from turns.providers.interface import Block, ModelError, Reply, Usage
from turns.providers.prices import cost_of, is_priced

MODEL_RETRY = Retry(attempts=8)
DRAFT_SECONDS = 0.2


class ModelCall:
    def __init__(self, steps: Steps, item: AgentPlanItem, conversation: Conversation) -> None:
        self.steps, self.journal, self.turn = steps, steps.journal, steps.turn
        self.item, self.conversation = item, conversation
        self._pieces: list[str] = []
        self._pieces_shown, self._shown_at = 0, 0.0

    def make(self) -> None:
        self.steps.check_before_step(self.item.ordinal)
        limits.check_spending(self.turn, is_priced=is_priced(self.item.model))
        self.steps.holds.clear()
        if hold := self.journal.write(self._begin):
            self.steps.holds[self.item.pk] = hold
        if self.item.status != ItemStatus.RUNNING:
            return
        faults.reach(Point.MODEL_INTENDED)
        ending = self.steps.run(
            partial(complete, self.conversation.request(), self._pieces.append),
            timeout=self._timeout,
            stop=threading.Event(),
            tick=self._show_draft,
            interruptible=True,
        )
        faults.reach(Point.MODEL_ANSWERED)
        self.journal.write(partial(self._conclude, ending))
        faults.reach(Point.MODEL_STORED)

    @property
    def _timeout(self) -> float:
        provider = settings.PROVIDERS.get(self.item.model.partition("/")[0])
        return float(provider.timeout_seconds) if provider else 1

    def _begin(self) -> Hold | None:
        if self.turn.cancel_requested_at:
            return None
        if hold := pause_on(self.turn) or take_room(self.item.service):
            return hold
        prompt_digest = digest(self.turn, self.conversation.prefix)
        outcomes.begin(self.turn, self.item, timeout=self._timeout, prompt_digest=prompt_digest)
        return None

    def _show_draft(self) -> None:
        count = len(self._pieces)
        if count == self._pieces_shown or time.monotonic() - self._shown_at < DRAFT_SECONDS:
            return
        self._pieces_shown, self._shown_at = count, time.monotonic()
        text = storable("".join(self._pieces[:count]))
        with suppress(LeaseLost):  # The heartbeat notices that too, and stops the call.
            self.journal.write(lambda: Draft(turn=self.turn, text=text).save())

    def _conclude(self, ending: Ending) -> None:
        if self._pieces_shown or self.item.attempts > 1:
            Draft.objects.filter(turn=self.turn).delete()
        if ending.returned:
            circuits.note_success(self.item.service)
            self._commit(ending.value)
            return
        if self.turn.cancel_requested_at and not isinstance(ending.error, ModelError):
            outcomes.interrupt(self.turn, self.item)
            return
        error = self._as_model_error(ending)
        # The service's row is locked before the day's spending, here as above.
        is_outage = error.retryable and circuits.note_failure(self.item, message_of(error))
        if error.usage:
            self._count(error.usage)
        if error.retryable:
            outcomes.retry_later(
                self.turn,
                self.item,
                error.code,
                message_of(error),
                policy=MODEL_RETRY,
                retry_after=error.retry_after,
                is_outage=is_outage,
            )
        else:
            outcomes.fail(self.turn, self.item, error.code, message_of(error), ends_turn=True)

    def _as_model_error(self, ending: Ending) -> ModelError:
        if isinstance(ending.error, ModelError):
            return ending.error
        if ending.error:
            return ModelError("exception", describe(ending.error))
        return ModelError("timeout", "The model did not finish in time.", retryable=True)

    def _commit(self, reply: Reply) -> None:
        """The reply and the calls that it proposes are stored together, or not at all."""
        self._count(reply.usage)
        texts = (block.get("text", "") for block in reply.blocks if block["type"] == "text")
        stored = {
            "text": "".join(texts),
            "stop_reason": reply.stop_reason,
            "is_final": reply.is_final,
            "usage": asdict(reply.usage),
            "blocks": list(map(_sealed, reply.blocks)),
            "prefix": self.conversation.prefix,
        }
        self.item.result_text = encodable(json.dumps(stored, ensure_ascii=False))
        outcomes.commit(self.turn, self.item)
        for call in reply.calls:
            self.steps.add_call(call.tool, call.arguments_text, by=self.item.ordinal)

    def _count(self, usage: Usage) -> None:
        cost = cost_of(self.item.model, usage)
        for row in (self.item, self.turn):
            row.input_tokens += usage.input_tokens
            row.output_tokens += usage.output_tokens
            row.cost = None if cost is None or row.cost is None else row.cost + cost
        if cost:
            limits.spend(self.turn.version.agent_id, cost)


def _sealed(block: Block) -> Block:
    if block["type"] != "tool_use":
        return block
    sealed = json.loads(sealed_proposal(str(block.get("name")), json.dumps(block["input"])))
    return {**block, "input": sealed if isinstance(sealed, dict) else {}}
