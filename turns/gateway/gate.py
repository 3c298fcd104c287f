"""The gate, with a memory that spans the gateway's sessions."""

from approvals.models import Cause
from approvals.requests.action import Action
from tools.declaration.tool import AnyTool
from turns.engine.gate import Admission, Gate
from turns.engine.holds.hold import Hold
from turns.engine.permitted import check_still_permitted
from turns.engine.requests import ask
from turns.engine.ruling import rule_on
from turns.models import AgentPlanItem, ItemStatus


class RememberingGate(Gate):
    """It only ever tightens: a contested write goes to people, though a rule would allow it."""

    def _decide(
        self, item: AgentPlanItem, tool: AnyTool, action: Action, may_start: bool
    ) -> Admission | Hold | None:
        if tool.writes and item.request_id is None and self._is_contested(item, action):
            ruling = rule_on(self.turn, item, tool, action)
            if not ruling.denial:
                check_still_permitted(self.turn, tool)
                ask(self.turn, item, action, ruling.terms)  # From here on it stays with them.
                return None
        return super()._decide(item, tool, action, may_start)

    def _is_contested(self, item: AgentPlanItem, action: Action) -> bool:
        """By any caller, and as it was edited, so neither is a way round."""
        twins = AgentPlanItem.objects.filter(
            turn__version__agent=self.turn.version.agent_id,
            tool=action.tool,
            arguments_text=action.arguments_text,
            request__isnull=False,
        ).exclude(pk=item.pk)
        if twins.filter(doubted_since__isnull=False).exists():
            return True
        last = twins.select_related("request__grant").order_by("-created_at").first()
        return last is not None and _was_held_back(last)


def _was_held_back(item: AgentPlanItem) -> bool:
    """It did not happen, and a person was asked about it or stopped it."""
    if item.status == ItemStatus.COMMITTED or item.request is None:
        return False
    grant = getattr(item.request, "grant", None)
    was_stopped = grant is not None and grant.void_cause in (Cause.DID_NOT_HAPPEN, Cause.REVOKED)
    return was_stopped or bool(item.request.terms.tracks)
