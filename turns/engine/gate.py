"""The gate: no tool starts unless it passes here, in the transaction that commits its intent."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import F

from approvals.models import ApprovalGrant, Cause, RequestStatus
from approvals.requests import grants
from approvals.requests.action import Action
from approvals.requests.differences import differences
from tools.base import canonical, faults
from tools.base.errors import Forbidden, Invalid, Refused, suggestion
from tools.base.text import message_of, shorten, visible
from tools.declaration.errors import Retryable
from tools.declaration.parameters import within_limit
from tools.declaration.registry import loaded_tools
from tools.declaration.runner import Ending
from tools.declaration.tool import AnyTool
from turns.engine import outcomes
from turns.engine.doubt import verdicts
from turns.engine.doubt.evidence import late_result
from turns.engine.events import digest
from turns.engine.facts import FactsUnavailable, context_for, read_facts
from turns.engine.holds import capacity, circuits
from turns.engine.holds.hold import Hold
from turns.engine.holds.pauses import pause_on
from turns.engine.journal import Journal
from turns.engine.requests import ask, drop, pending_request
from turns.models import AgentKind, AgentPlanItem, AgentTurn, AgentVersion, ItemStatus
from turns.models.item import UNSTARTED

MOST_STALE_REQUESTS = 3


@dataclass(frozen=True)
class Admission:
    """The intent to run this action is committed."""

    tool: AnyTool
    action: Action


def needs_approval(item: AgentPlanItem) -> bool:
    """A deploy can tighten a waiting call's mode, but cannot free it from its request."""
    tool = loaded_tools.get(item.tool)
    return item.request_id is not None or (tool.writes if tool else item.writes)


def _reads_facts(item: AgentPlanItem) -> bool:
    tool = loaded_tools.get(item.tool)
    return bool(tool and tool.facts_hook and needs_approval(item))


class Gate:
    def __init__(self, journal: Journal, run: Callable[..., Ending]) -> None:
        self.journal, self.turn, self.run = journal, journal.turn, run

    def admit(self, item: AgentPlanItem, *, may_start: bool = True) -> Admission | Hold | None:
        """Start the item, ask for its approval, or fail it. Anything amiss keeps it back."""
        inspected_request = item.request_id

        def unless_overtaken(
            decide: Callable[[], Admission | Hold | None],
        ) -> Admission | Hold | None:
            def change() -> Admission | Hold | None:
                # While we read the facts, a person may have edited, rejected or cancelled it.
                is_same = item.status in UNSTARTED and item.request_id == inspected_request
                if not is_same or self.turn.cancel_requested_at or self._take_late_result(item):
                    return None
                return decide()

            return self.journal.write(change)

        if _reads_facts(item) and (hold := capacity.outage(item.service)):
            return hold
        try:
            tool, action = self.inspect(item)
            return unless_overtaken(lambda: self._decide(item, tool, action, may_start))
        except (Refused, Retryable) as error:
            obstacle = error
        return unless_overtaken(lambda: self._turn_away(item, obstacle))

    def inspect(self, item: AgentPlanItem) -> tuple[AnyTool, Action]:
        """The action as it would be now. No transaction may be open."""
        tool = permitted_tool(self.turn.version, item.tool)
        try:
            proposed = canonical.loads(within_limit(item.arguments_text or item.proposed_text))
            arguments_text = tool.parameters.normalize(proposed)
        except Invalid as error:
            message = f"The arguments are not valid. {error}"
            raise Invalid(message, code="invalid_arguments") from None
        facts_text = "{}"
        if needs_approval(item):
            context = context_for(self.turn, item, attempt=item.attempts + 1)
            facts_text = read_facts(tool, arguments_text, context, self.run)
            faults.reach(faults.Point.FACTS_READ)
        return tool, Action.of(tool, arguments_text, facts_text, salt=self.turn.session.salt)

    def start(
        self, item: AgentPlanItem, tool: AnyTool, action: Action, grant: ApprovalGrant | None
    ) -> Admission | Hold:
        """Commit the intent, unless something holds the call. Call it inside `journal.write`."""
        _check_still_permitted(self.turn, tool)
        hold = pause_on(self.turn, item, writes=tool.writes) or capacity.take_room(item.service)
        if hold:
            return hold
        if grant:
            grants.use(grant)
        item.grant, item.mode = grant, action.mode
        item.arguments_text, item.summary = action.arguments_text, action.wording.summary
        outcomes.begin(
            self.turn,
            item,
            timeout=tool.timeout,
            arguments_digest=digest(self.turn, action.arguments_text),
            action_hash=action.hash if grant else None,
            grant=str(grant.pk) if grant else None,
            resend=True if item.doubted_since else None,
        )
        if tool.writes:
            faults.reach(faults.Point.WRITE_ADMITTING)
        return Admission(tool, action)

    def _decide(
        self, item: AgentPlanItem, tool: AnyTool, action: Action, may_start: bool
    ) -> Admission | Hold | None:
        if item.retry_at:  # Its backoff is over, whatever it waits for next.
            item.move_to(ItemStatus(item.status))
            item.save()
        grant = None
        if needs_approval(item):
            _check_still_permitted(self.turn, tool)
            if not (grant := self._grant_or_ask(item, action)):
                return None
        return self.start(item, tool, action, grant) if may_start else None

    def _take_late_result(self, item: AgentPlanItem) -> bool:
        """An attempt that was judged not to have happened has since said that it did."""
        if late := late_result(item):
            verdicts.happened(self.turn, item, late, source="late_result")
        return late is not None

    def _grant_or_ask(self, item: AgentPlanItem, action: Action) -> ApprovalGrant | None:
        cause = self._drop_what_lapsed(item, action)
        grant = grants.covering_grant(
            action,
            subject=item.pk,
            scope=self.turn.session_id,
            own_only=self._is_contested(item, action),
        )
        if grant:
            if pending_request(item):  # The same confirm-once action was approved meanwhile.
                drop(self.turn, item, Cause.NOT_NEEDED)
            return grant
        if item.stale_requests >= MOST_STALE_REQUESTS:
            item.move_to(ItemStatus.PLANNED, code="facts_unstable", error=_unstable(item, action))
            item.save()
        elif not pending_request(item):
            ask(self.turn, item, action, cause=cause or (Cause.RETRIED if item.request else ""))
        return None

    def _drop_what_lapsed(self, item: AgentPlanItem, action: Action) -> Cause | None:
        """End the item's request or grant if it is not for this action now. Return why."""
        grant: ApprovalGrant | None = getattr(item.request, "grant", None)
        if grant and grant.voided_at:
            return Cause(grant.void_cause)
        if grant:
            cause = grants.lapse(grant, action)
        else:
            request = pending_request(item)
            cause = grants.change(request, action) if request else None
        if cause:
            drop(self.turn, item, cause)
            item.stale_requests = item.stale_requests + 1 if cause == Cause.FACTS_CHANGED else 0
        return cause

    def _is_contested(self, item: AgentPlanItem, action: Action) -> bool:
        """No earlier grant covers a call that is in doubt, or that a reviewer has since refused."""
        if item.request and item.request.status == RequestStatus.REJECTED:
            return True
        if item.grant and item.grant.void_cause == Cause.DID_NOT_HAPPEN:
            return True
        return AgentPlanItem.objects.filter(
            turn__session=self.turn.session_id,
            doubted_since__isnull=False,
            tool=action.tool,
            arguments_text=action.arguments_text,
        ).exists()

    def _turn_away(self, item: AgentPlanItem, obstacle: Refused | Retryable) -> None:
        tool, error = loaded_tools.get(item.tool), message_of(obstacle)
        if item.request and tool and tool.version != item.request.tool_version:
            drop(self.turn, item, Cause.TOOL_CHANGED)
        if isinstance(obstacle, Refused):
            # What was approved no longer passes, and must not come back to life with a retry.
            if getattr(item.request, "grant", None):
                is_about_facts = isinstance(obstacle, FactsUnavailable)
                drop(self.turn, item, Cause.FACTS_CHANGED if is_about_facts else Cause.NOT_NEEDED)
            outcomes.fail(self.turn, item, obstacle.code, error)
        else:
            policy, after = loaded_tools[item.tool].retry, obstacle.retry_after
            outcomes.retry_later(
                self.turn,
                item,
                "facts_failed",
                error,
                policy=policy,
                retry_after=after,
                is_outage=circuits.note_failure(item, error),
            )


def permitted_tool(version: AgentVersion, name: str) -> AnyTool:
    """A model may call the tools on its agent's list. A playbook may call those that it names."""
    allowed = list(loaded_tools) if version.kind == AgentKind.PLAYBOOK else version.tools
    if name not in allowed or name not in loaded_tools:
        hint = "" if name in allowed else suggestion(name, allowed)
        message = f"This agent has no tool named '{visible(name)}'.{hint}"
        raise Forbidden(message, code="tool_not_permitted")
    return loaded_tools[name]


def _check_still_permitted(turn: AgentTurn, tool: AnyTool) -> None:
    """A turn keeps the version that it began with, but not a permission that was since removed."""
    versions = AgentVersion.objects.only("kind", "tools")
    agent_id = turn.version.agent_id
    current = versions.filter(agent=agent_id, agent__current_version=F("pk")).first()
    if current is None:
        raise Forbidden("This agent has been removed.", code="tool_not_permitted")
    permitted_tool(current, tool.name)


def _unstable(item: AgentPlanItem, action: Action) -> str:
    before = item.request.facts if item.request else {}
    changes = "; ".join(
        f"{each.name} went from {shorten(str(each.before), 80)} to {shorten(str(each.after), 80)}"
        for each in differences(before, canonical.loads(action.facts_text))[:5]
    )
    return (
        f"{item.stale_requests} requests in a row went stale. The last time, {visible(changes)}. "
        "Retry once the facts are steady, or take the restless fact out of the facts hook."
    )
