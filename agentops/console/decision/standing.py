"""Who is needed for one request, who has it, and what the viewer may do about that."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from agentops.presenting.decision.progress import Progress
from agentops.presenting.decision.wording import all_of, some_of
from approvals.models import ApprovalGrant, ApprovalRequest, Cause, User, Verdict
from approvals.requests.eligibility import approvers, free_seats, refusal, seats_for
from approvals.requests.voting import needs_fresh_login
from tools.base.errors import Refused
from turns.actions.lookups import operates
from turns.actions.revoke import revoke_refusal
from turns.models import AgentEvent, Event


@dataclass
class Standing:
    request: ApprovalRequest
    viewer: User
    logged_in_at: datetime | None

    @cached_property
    def progress(self) -> Progress:
        return Progress.of(self.request)

    @cached_property
    def approve_refusal(self) -> Refused | None:
        return refusal(self.request, self.viewer, Verdict.APPROVE)

    @cached_property
    def must_log_in(self) -> bool:
        return not self.approve_refusal and needs_fresh_login(self.request, self.logged_in_at)

    @property
    def has_last_word(self) -> bool:
        """Whether the viewer's approval would complete it."""
        unmet = {stage for stage in self.request.stages.all() if not stage.met_at}
        theirs = {stage for stage, _ in seats_for(self.request, self.viewer)}
        return self.progress.is_one_short and unmet <= theirs

    @cached_property
    def may_reject_or_edit(self) -> bool:
        return self.request.is_pending and not refusal(self.request, self.viewer, Verdict.REJECT)

    @cached_property
    def approvers(self) -> list[User]:
        return list(approvers(self.request))

    @property
    def approver_names(self) -> str:
        return some_of(self.approvers)

    @cached_property
    def unfilled(self) -> str:
        """The stages, open or later, with too few people left to meet them."""
        return all_of(
            stage
            for stage in self.request.stages.all()
            if not stage.met_at
            and len(set(free_seats(self.request, stage).values()))
            < stage.quorum - len(stage.seats.all())
        )

    @property
    def approvers_of_an_edit(self) -> str:
        """An edit starts again at the first stages."""
        first = [track.stages[0] for track in self.progress.tracks]
        able = {seat.reviewer_id for stage in first for seat in stage.seats.all()}
        able |= {pk for stage in first for pk in free_seats(self.request, stage)}
        able -= set() if self.request.terms.editor_may_approve else {self.viewer.pk}
        return some_of(list(User.objects.filter(pk__in=able)))

    @cached_property
    def approved_by(self) -> str:
        seats = (seat for stage in self.request.stages.all() for seat in stage.seats.all())
        return all_of(dict.fromkeys(map(str, sorted(seats, key=lambda seat: seat.pk))))

    @property
    def has_approved(self) -> bool:
        stages = self.request.stages.all()
        return any(seat.reviewer == self.viewer for stage in stages for seat in stage.seats.all())

    @property
    def may_claim(self) -> bool:
        is_claimed = self.request.is_claimed and self.request.owner_id == self.viewer.pk
        return self.viewer in self.approvers and not is_claimed

    @cached_property
    def assignees(self) -> list[User]:
        """To whom the viewer may hand it."""
        if not (self.may_reject_or_edit or operates(self.request.link.turn, self.viewer)):
            return []
        taken = (self.viewer.pk, self.request.owner_id)
        return [each for each in self.approvers if each.pk not in taken]

    @property
    def grant(self) -> ApprovalGrant | None:
        return getattr(self.request, "grant", None)

    @cached_property
    def may_revoke(self) -> bool:
        item = self.request.link.item
        return bool(self.grant) and not revoke_refusal(self.request, item, self.viewer)

    @cached_property
    def revocation(self) -> AgentEvent | None:
        if not self.grant or self.grant.void_cause != Cause.REVOKED:
            return None
        voided = self.request.link.turn.events.filter(type=Event.GRANT_VOIDED)
        key = str(self.request.pk)
        return next((each for each in voided if each.data["request"] == key), None)
