"""Taking one call through the gate: start it, ask for its approval, hold it or fail it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from approvals.models import ApprovalGrant, Cause
from approvals.requests import grants
from approvals.requests.action import Action
from tools.base import canonical, faults
from tools.base.errors import Invalid, Refused
from tools.base.text import message_of
from tools.declaration.errors import Retryable
from tools.declaration.modes import Flow
from tools.declaration.parameters import within_limit
from tools.declaration.registry import loaded_tools
from tools.declaration.runner import Ending
from tools.declaration.tool import AnyTool
from turns.engine import outcomes
from turns.engine.doubt import verdicts
from turns.engine.doubt.evidence import late_result
from turns.engine.events import digest
from turns.engine.files import check_files
from turns.engine.gate.facts import FactsUnavailable, context_for, read_facts
from turns.engine.gate.granting import Granting
from turns.engine.gate.permitted import OutOfReach, check_still_permitted, confirm_tool, tool_for
from turns.engine.gate.previews import with_preview
from turns.engine.gate.ruling import rule_on
from turns.engine.gate.trials import stop_trial
from turns.engine.holds import capacity, circuits
from turns.engine.holds.hold import Hold
from turns.engine.holds.pauses import pause_on
from turns.engine.journal import Journal
from turns.engine.labels import add_labels
from turns.engine.requests import deny, drop, pending_request
from turns.models import AgentPlanItem, ItemStatus
from turns.models.item import UNSTARTED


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
    return bool(tool.facts_hook if tool else loaded_tools.source_of(item.tool))


class Gate:
    def __init__(self, journal: Journal, run: Callable[..., Ending]) -> None:
        self.journal, self.turn, self._run = journal, journal.turn, run
        self._hook_labels: set[str] = set()
        self.is_blocked = False
        """A hook overran and still has the thread, so no call may start in this process."""

    def run(self, call: Callable[[], object], **options: object) -> Ending:
        ending = self._run(call, **options)
        self.is_blocked |= ending.is_stuck
        return ending

    def admit(self, item: AgentPlanItem, *, may_start: bool = True) -> Admission | Hold | None:
        """Start the item, ask for its approval, or fail it. Anything amiss keeps it back."""
        inspected_request = item.request_id

        def unless_overtaken(
            decide: Callable[[], Admission | Hold | None], *, is_plain_read: bool = False
        ) -> Admission | Hold | None:
            def change() -> Admission | Hold | None:
                # While we read the facts, a person may have edited, rejected or cancelled it.
                is_same = item.status in UNSTARTED and item.request_id == inspected_request
                if not is_same or self.turn.cancel_requested_at or self._take_late_result(item):
                    return None
                return decide()

            return (self.journal.write_at_once if is_plain_read else self.journal.write)(change)

        if (needs_approval(item) or _reads_facts(item)) and (
            hold := pause_on(self.turn, item.tool)
        ):
            return hold
        if _reads_facts(item) and (hold := capacity.outage(item.service)):
            return hold
        try:
            tool, action = self.inspect(item)
            if item.request is None or item.request.action_hash != action.hash:
                action = with_preview(action, tool, self.run)
            decide = partial(self._decide, item, tool, action, may_start)
            return unless_overtaken(decide, is_plain_read=self._is_plain_read(item, tool))
        except (Refused, Retryable) as error:
            obstacle = error
        return unless_overtaken(lambda: self._turn_away(item, obstacle))

    def inspect(self, item: AgentPlanItem) -> tuple[AnyTool, Action]:
        """The action as it would be now. No transaction may be open."""
        confirm_tool(self.turn, item, self.run)
        tool = tool_for(self.turn, item, self.journal.items)
        try:
            proposed = canonical.loads(within_limit(item.arguments_text or item.proposed_text))
            arguments_text = tool.parameters.normalize(proposed)
            check_files(self.turn.session, arguments_text)
        except Invalid as error:
            message = f"The arguments are not valid. {error}"
            raise Invalid(message, code="invalid_arguments") from None
        facts_text = "{}"
        if tool.facts_hook:
            context = context_for(self.turn, item, attempt=item.attempts + 1)
            self._hook_labels = context.labels
            facts_text = read_facts(tool, arguments_text, context, self.run)
            faults.reach(faults.Point.FACTS_READ)
        return tool, Action.of(tool, arguments_text, facts_text, salt=self.turn.session.salt)

    def start(
        self, item: AgentPlanItem, tool: AnyTool, action: Action, grant: ApprovalGrant | None
    ) -> Admission | Hold:
        """Commit the intent, unless something holds the call. Call it inside `journal.write`."""
        check_still_permitted(self.turn, tool)
        hold = pause_on(self.turn, tool.name, writes=tool.writes) or capacity.take_room(
            item.service
        )
        if hold:
            return hold
        if grant:
            grants.use(grant)
        item.grant, item.mode = grant, action.mode
        item.arguments_text, item.summary = action.arguments_text, action.wording.summary
        item.is_untrusted = Flow.UNTRUSTED in tool.flows
        # As the call begins, since even its error message can carry what it read.
        add_labels(self.turn, tool.flows - {Flow.EXTERNAL}, item=item)
        outcomes.begin(
            self.turn,
            item,
            timeout=tool.timeout,
            arguments_digest=digest(self.turn, action.arguments_text),
            action_hash=action.hash if grant else None,
            grant=str(grant.pk) if grant else None,
            # A deploy may add these later, but cannot make this attempt have carried its key.
            idempotent=tool.idempotent or None,
            findable=bool(tool.reconcile_hook) or None,
            resend=True if item.doubted_since else None,
        )
        if tool.writes:
            faults.reach(faults.Point.WRITE_ADMITTING)
        return Admission(tool, action)

    def _is_plain_read(self, item: AgentPlanItem, tool: AnyTool) -> bool:
        """Whether the tuned path is worth a try. It is safe to be wrong."""
        is_labelled = tool.flows - {Flow.EXTERNAL} <= self.turn.session.known_labels
        is_limited = tool.concurrency or tool.rate
        return is_labelled and not (needs_approval(item) or is_limited or item.retry_at)

    def _decide(
        self, item: AgentPlanItem, tool: AnyTool, action: Action, may_start: bool
    ) -> Admission | Hold | None:
        if item.retry_at:  # Its backoff is over, whatever it waits for next.
            item.move_to(ItemStatus(item.status))
            item.save()
        if tool.facts_hook:  # A command reads the files, so they count before it is judged.
            add_labels(self.turn, self._hook_labels, item=item)
        grant, ruling = None, rule_on(self.turn, item, tool, action)
        if ruling.denial:
            deny(self.turn, item, action, ruling)
            return None
        if needs_approval(item) or ruling.needs_person:
            if self.turn.is_rehearsal:
                stop_trial(self.turn, item, action, ruling)
                return None
            check_still_permitted(self.turn, tool)
            granting = Granting(self.turn, item, action, ruling)
            if not (grant := granting.obtain(is_about_to_start=may_start)):
                return None
        can_start = may_start and not self.is_blocked
        return self.start(item, tool, action, grant) if can_start else None

    def _take_late_result(self, item: AgentPlanItem) -> bool:
        """An attempt that was judged not to have happened has since said that it did."""
        if late := late_result(item):
            verdicts.happened(self.turn, item, late, source="late_result")
        return late is not None

    def _turn_away(self, item: AgentPlanItem, obstacle: Refused | Retryable) -> None:
        tool, error = loaded_tools.get(item.tool), message_of(obstacle)
        if item.request and tool and tool.version != item.request.tool_version:
            drop(self.turn, item, Cause.TOOL_CHANGED)
        if tool and isinstance(obstacle, FactsUnavailable):  # Its words can tell what it read.
            add_labels(self.turn, {*tool.flows, *self._hook_labels} - {Flow.EXTERNAL}, item=item)
        if isinstance(obstacle, Retryable):
            self._try_again(item, obstacle)
        elif obstacle.code == FactsUnavailable.code and (request := pending_request(item)):
            # The hook broke, and did not say no. It may well work once someone has approved.
            outcomes.recheck_later(self.turn, item, request, obstacle.code, error)
        else:
            # What was approved no longer passes, and must not come back to life with a retry.
            if getattr(item.request, "grant", None):
                is_about_facts = isinstance(obstacle, FactsUnavailable)
                drop(self.turn, item, Cause.FACTS_CHANGED if is_about_facts else Cause.NOT_NEEDED)
            outcomes.fail(self.turn, item, obstacle.code, error)

    def _try_again(self, item: AgentPlanItem, obstacle: Retryable) -> None:
        code = "tool_unreachable" if isinstance(obstacle, OutOfReach) else FactsUnavailable.code
        error, retry_after = message_of(obstacle), obstacle.retry_after
        is_outage = circuits.note_failure(item, error)
        if request := pending_request(item):
            outcomes.recheck_later(self.turn, item, request, code, error, retry_after=retry_after)
        else:
            outcomes.retry_later(
                self.turn,
                item,
                code,
                error,
                policy=outcomes.policy_of(item),
                retry_after=retry_after,
                is_outage=is_outage,
            )
