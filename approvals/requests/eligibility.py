"""Who may decide a request. Superusers are no exception to any of it."""

from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from approvals.models import Absence, ApprovalRequest, ApprovalStage, Role, Seat, User, Verdict
from approvals.people.accounts import holders_of
from approvals.phrases import all_of
from tools.base import clock
from tools.base.errors import Conflict, Forbidden, Refused
from tools.base.prepared import prepared


def reviewers() -> QuerySet[User]:
    return holders_of(Role.REVIEWER)


def members(stage: ApprovalStage) -> set[int]:
    """The ids of the reviewers that a stage names in their own right."""
    also = stage.escalates_to_id if stage.escalated_at else None
    return {pk for (pk,) in _reviewers_in(stage.group_id, also)}


@prepared
def _reviewers_in(group_id: int | None, or_in: int | None) -> QuerySet[User, tuple[int]]:
    if group_id is None:
        return reviewers().values_list("pk")
    is_member = Q(groups=group_id) if or_in is None else Q(groups=group_id) | Q(groups=or_in)
    return reviewers().filter(is_member).values_list("pk")


@prepared
def _stand_ins(now: datetime) -> QuerySet[Absence, tuple[int, int]]:
    absences = Absence.objects.current(now).filter(stand_in__in=reviewers())
    return absences.values_list("stand_in", "user")


@prepared
def seats_of(request_id: UUID) -> QuerySet[Seat]:
    return Seat.objects.filter(request=request_id).select_related("stage")


@prepared
def stages_of(request_id: UUID) -> QuerySet[ApprovalStage]:
    return ApprovalStage.objects.filter(request=request_id)


def barred(request: ApprovalRequest, verdict: Verdict = Verdict.APPROVE) -> set[int]:
    """Whoever caused the request, and for an approval whoever edited it."""
    ids: set[int] = set() if request.requester_may_approve else request.requester_ids
    if verdict == Verdict.APPROVE and not request.terms.editor_may_approve:
        return ids | request.editor_ids
    return ids


def candidates(stage: ApprovalStage, *, without: set[int]) -> dict[int, int]:
    """The id of each person who could speak for the stage, and of whom they would count as."""
    own = members(stage) - without
    standing_in = {
        stand_in: absent
        for stand_in, absent in _stand_ins(clock.now())
        if absent in own and stand_in not in without
    }
    return standing_in | {each: each for each in own}


def free_seats(request: ApprovalRequest, stage: ApprovalStage) -> dict[int, int]:
    """As `candidates`, less those who already count in the stage's track, in either capacity."""
    seated = [(s.reviewer_id, s.person_id) for s in seats_of(request.pk) if s.track == stage.track]
    return candidates(stage, without=barred(request) | {each for pair in seated for each in pair})


def seats_for(request: ApprovalRequest, user: User) -> list[tuple[ApprovalStage, int]]:
    """The open stages that this person's approval would count towards, and as whom."""
    open_stages = [stage for stage in stages_of(request.pk) if stage.is_open]
    found = [(stage, free_seats(request, stage).get(user.pk)) for stage in open_stages]
    return [(stage, person) for stage, person in found if person]


def approvers(request: ApprovalRequest) -> QuerySet[User]:
    """Everyone who could approve the request now."""
    open_stages = [stage for stage in request.stages.all() if stage.is_open]
    return User.objects.filter(
        pk__in={pk for each in open_stages for pk in free_seats(request, each)}
    )


def refusal(request: ApprovalRequest, user: User, verdict: Verdict) -> Refused | None:
    """Why this person may not give this verdict. Anyone in any stage may reject or edit."""
    if not user.has_role(Role.REVIEWER):
        return Forbidden(_("Only a reviewer can decide this."), code="not_a_reviewer")
    if user.pk in (uninvolved := barred(request, Verdict.REJECT)):
        message = _("You asked for this, so another reviewer must decide it.")
        if user.pk != request.requester_id:
            message = _("You had a part in asking for this, so another reviewer must decide it.")
        return Forbidden(message, code="own_request")
    if user.pk in barred(request, verdict):
        return Forbidden(
            _("You edited this, so another reviewer must approve it."), code="own_edit"
        )
    needs_seat = verdict == Verdict.APPROVE and request.is_pending
    if needs_seat and seats_for(request, user):
        return None
    stages = list(request.stages.select_related("group"))
    if not any(user.pk in candidates(stage, without=uninvolved) for stage in stages):
        return Forbidden(
            _with_needs(_("This is not yours to decide."), stages), code="not_eligible"
        )
    if not needs_seat:
        return None
    absent = Absence.objects.current().filter(stand_in=user).values("user")
    if request.seats.filter(Q(reviewer=user) | Q(person=user) | Q(person__in=absent)).exists():
        return Conflict(
            _with_needs(_("Your approval already counts."), stages), code="already_counted"
        )
    return Forbidden(
        _with_needs(_("It is not your turn to approve."), stages), code="not_your_stage"
    )


def has_lost_an_approver(request: ApprovalRequest) -> bool:
    """Whether an approval came from someone who could no longer give it."""
    seats = seats_of(request.pk)
    still = {pk for (pk,) in _reviewers_in(None, None)} if seats else set()
    return not all(s.reviewer_id in still and s.person_id in members(s.stage) for s in seats)


def _with_needs(sentence: str, stages: list[ApprovalStage]) -> str:
    waiting = [str(stage) for stage in stages if stage.is_open]
    needs = _("It needs %(approvers)s.") % {"approvers": all_of(waiting)}
    return f"{sentence} {needs}" if waiting else sentence
