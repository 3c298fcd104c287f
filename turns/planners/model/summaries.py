"""The model call that summarises the oldest part of the conversation."""

from dataclasses import replace

from tools.declaration.runner import Ending
from turns.context.entries import text_block
from turns.context.fitting import Fit
from turns.context.sent import Options
from turns.context.summarising import summary_prompt
from turns.context.tokens import within
from turns.engine.events import record
from turns.engine.steps import Steps
from turns.models import AgentPlanItem, Event, Summary
from turns.planners.model.calls import ModelCall, text_of
from turns.providers.estimates import estimate
from turns.providers.interface import ABOUT_THIS_REQUEST, ModelError, Reply, Usage

NO_SUMMARY = "(The model wrote none.)"


class SummaryCall(ModelCall):
    def __init__(self, steps: Steps, item: AgentPlanItem, fit: Fit, *, may_overflow: bool) -> None:
        super().__init__(steps, item, fit, may_overflow=may_overflow)
        self.prompt, self._place = summary_prompt(fit)
        self.tokens = estimate([self.prompt.system, self.prompt.parts])

    def options(self) -> Options:
        usual = super().options()
        most = min(usual.max_output_tokens, max(self.fit.window.reserve, self.fit.summary_tokens))
        return replace(usual, max_output_tokens=most)

    def consider(self, ending: Ending) -> Ending:
        """A summary that ran on, or was declined, must not make the session unusable for good."""
        error = ending.error
        if isinstance(error, ModelError) and error.code in ABOUT_THIS_REQUEST:
            text = "".join(self.pieces) if error.code == "output_limit" else ""
            return Ending(Reply([text_block(text)], [], True, error.code, error.usage or Usage()))
        return ending

    def commit(self, reply: Reply) -> None:
        fit, (position, ordinal) = self.fit, self._place
        earlier = fit.history.summary.item.result["text"] if fit.history.summary else NO_SUMMARY
        text = within(text_of(reply).strip() or earlier, fit.summary_tokens)
        self.store(reply, text=text)
        Summary.objects.create(
            session_id=self.turn.session_id,
            item=self.item,
            position=position,
            ordinal=ordinal,
            room=fit.room,
        )
        replaced = [entry for entry in fit.entries if entry.place <= self._place]
        record(
            self.turn,
            Event.CONTEXT_COMPACTED,
            item=self.item,
            through_turn=position,
            through_step=ordinal,
            messages=sum(len(entry.messages) for entry in replaced),
            tokens=sum(entry.tokens for entry in replaced),
            summary_tokens=estimate(text),
        )
