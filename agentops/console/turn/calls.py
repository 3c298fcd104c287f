"""A model call or a compaction, as its step shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from agentops.presenting.turn.figures import cost_in_words
from agentops.presenting.turn.timeline import what_was_replaced
from tools.base.spellings.numbers import written
from turns.models import AgentEvent, AgentPlanItem, Event
from turns.reports.replies import StoredReply


@dataclass(frozen=True)
class Call:
    item: AgentPlanItem
    events: Sequence[AgentEvent]
    """The step's own."""

    @cached_property
    def reply(self) -> StoredReply:
        return StoredReply.of(self.item.result_text)

    @cached_property
    def is_fallback(self) -> bool:
        begun = [each for each in self.events if each.type == Event.MODEL_STARTED]
        return bool(begun and begun[-1].data.get("fallback"))

    @property
    def replaced(self) -> str:
        compactions = (each for each in self.events if each.type == Event.CONTEXT_COMPACTED)
        return " ".join(what_was_replaced(each.data) for each in compactions)

    @property
    def facts(self) -> list[tuple[str, str]]:
        """Tokens and cost are of all its attempts. A reply kept from a record used none."""
        item, reply = self.item, self.reply
        model = _("%(model)s, as the fallback") if self.is_fallback else "%(model)s"
        tokens = {"input": written(item.input_tokens), "output": written(item.output_tokens)}
        rows = [
            (_("Model"), model % {"model": item.model} if item.attempts else ""),
            (_("Answered by"), reply.answered_by),
        ]
        if item.attempts and (item.is_settled or item.input_tokens):
            rows += [
                (
                    _("Tokens, estimated") if reply.usage.get("is_estimated") else _("Tokens"),
                    _("%(input)s in, %(output)s out") % tokens,
                ),
                (_("Cache"), self._cache),
                (_("Cost"), cost_in_words(item.cost, places=6)),
            ]
        return [(label, value) for label, value in rows if value]

    @property
    def _cache(self) -> str:
        if not (usage := self.reply.usage):
            return ""
        read, stored = usage["cache_read_tokens"], usage["cache_write_tokens"]
        counts = {"read": written(read), "written": written(stored)}
        return _("%(read)s read, %(written)s written") % counts if read or stored else _("Not used")
