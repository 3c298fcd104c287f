"""Finding the grant for one call, or asking for it. The caller has locked the turn."""

from uuid import UUID

from django.db.models import Q, QuerySet

from approvals.models import ApprovalGrant, Cause, RequestStatus, Seat
from approvals.requests import grants
from approvals.requests.action import Action
from approvals.requests.differences import differences
from approvals.rules.judging import Ruling
from tools.base import canonical
from tools.base.prepared import prepared
from tools.base.text import shorten, visible
from tools.declaration.modes import Mode
from turns.engine.members import askers_of
from turns.engine.requests import allow_by_rule, ask, drop, pending_request
from turns.models import AgentPlanItem, AgentTurn, ItemStatus, SessionContext

MOST_STALE_REQUESTS = 3


class Granting:
    def __init__(
        self, turn: AgentTurn, item: AgentPlanItem, action: Action, ruling: Ruling
    ) -> None:
        self.turn, self.item, self.action, self.ruling = turn, item, action, ruling

    def obtain(self, *, is_about_to_start: bool) -> ApprovalGrant | None:
        turn, item, action, ruling = self.turn, self.item, self.action, self.ruling
        cause, is_contested = self._drop_what_lapsed(), self._is_contested()
        own_only = is_contested or ruling.needs_own_approval or self._was_approved_by_its_asker()
        grant = grants.covering_grant(
            action, ruling, subject=item.pk, scope=turn.session_id, own_only=own_only
        )
        if grant:
            if pending_request(item):  # The same confirm-once action was approved meanwhile.
                drop(turn, item, Cause.NOT_NEEDED)
            return grant
        # What has once been put to people stays with them. An edit cannot slip under an allow.
        has_met_people = item.request is not None and bool(item.request.terms.tracks)
        if ruling.allowed_by and not is_contested and not has_met_people:
            return (
                allow_by_rule(turn, item, action, ruling.allowed_by) if is_about_to_start else None
            )
        if item.stale_requests >= MOST_STALE_REQUESTS:
            item.move_to(ItemStatus.PLANNED, code="facts_unstable", error=self._unstable())
            item.save()
        elif not pending_request(item):
            cause = cause or (Cause.RESTORED if turn.was_restored else None)
            cause = cause or (Cause.RETRIED if item.request else None)
            ask(turn, item, action, ruling.terms, cause=cause or "")
        return None

    def _drop_what_lapsed(self) -> Cause | None:
        """End the item's request or grant if it is not for this action now. Return why."""
        item = self.item
        grant: ApprovalGrant | None = getattr(item.request, "grant", None)
        if grant and grant.voided_at:
            return Cause(grant.void_cause)
        if grant:
            cause = grants.lapse(grant, self.action, self.ruling)
        else:
            request = pending_request(item)
            cause = grants.outdated(request, self.action, self.ruling) if request else None
        if cause:
            drop(self.turn, item, cause)
            item.stale_requests = item.stale_requests + 1 if cause == Cause.FACTS_CHANGED else 0
        return cause

    def _is_contested(self) -> bool:
        """No rule or earlier grant covers a call that is in doubt, or that someone has refused."""
        item = self.item
        if self.turn.was_restored:  # It may have made this call after the backup.
            return True
        if item.request and item.request.status == RequestStatus.REJECTED:
            return True
        own = [item.grant, getattr(item.request, "grant", None)]
        if any(map(_was_stopped, own)):
            return True
        session, text = self.turn.session, self.action.arguments_text
        if not (agent := self.turn.version.agent).is_gateway:
            return bool(_in_doubt(session.root_id or session.pk, self.action.tool, text))
        twins = AgentPlanItem.objects.filter(tool=self.action.tool, arguments_text=text)
        in_doubt = twins.filter(doubted_since__isnull=False)
        # There each call has its own session, and asking from another account is no way round.
        asked = twins.filter(turn__version__agent=agent, request__isnull=False).exclude(pk=item.pk)
        last = asked.select_related("request__grant").order_by("-created_at").first()
        return in_doubt.filter(turn__version__agent=agent).exists() or _was_held_back(last)

    def _was_approved_by_its_asker(self) -> bool:
        """A confirmation must not cover a later call that its own approver brings about."""
        if self.action.mode != Mode.CONFIRM_ONCE or self.ruling.terms.requester_may_approve:
            return False
        return Seat.objects.filter(
            request__scope=self.turn.session_id,
            request__action_hash=self.action.hash,
            reviewer__in=askers_of(self.turn),
        ).exists()

    def _unstable(self) -> str:
        before = self.item.request.facts if self.item.request else {}
        changed = differences(before, canonical.loads(self.action.facts_text))[:5]
        sides = [
            (each.name, shorten(str(each.before), 80), shorten(str(each.after), 80))
            for each in changed
        ]
        changes = "; ".join(f"{name} went from {old} to {new}" for name, old, new in sides)
        return (
            f"{self.item.stale_requests} requests in a row went stale. The last time, "
            f"{visible(changes)}. Retry once the facts are steady, or take the restless fact out "
            "of the facts hook."
        )


@prepared
def _in_doubt(root_id: UUID, tool: str, text: str) -> QuerySet[AgentPlanItem, tuple[UUID]]:
    """Such calls in this session and in those of its tasks."""
    family = SessionContext.objects.filter(Q(pk=root_id) | Q(root=root_id))
    twins = AgentPlanItem.objects.filter(turn__session__in=family, tool=tool, arguments_text=text)
    return twins.filter(doubted_since__isnull=False).order_by().values_list("pk")


def _was_stopped(grant: ApprovalGrant | None) -> bool:
    return grant is not None and grant.void_cause in (Cause.DID_NOT_HAPPEN, Cause.REVOKED)


def _was_held_back(item: AgentPlanItem | None) -> bool:
    """It did not happen, and a person was asked about it or stopped it."""
    if item is None or item.request is None or item.status == ItemStatus.COMMITTED:
        return False
    return _was_stopped(getattr(item.request, "grant", None)) or bool(item.request.terms.tracks)
