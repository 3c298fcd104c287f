"""Which requests a person sees. Each is a queryset, so lists and counts can use it."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from approvals.models import (
    Absence,
    ApprovalDecision,
    ApprovalRequest,
    ApprovalStage,
    Role,
    Seat,
    User,
)
from approvals.models.request import CoRequester, RequestQuerySet
from approvals.models.user import TEAM_READERS
from approvals.people.accounts import holders_of
from approvals.people.teams import in_teams_of
from tools.base.database import ExistsForRow


def decidable_by(user: User) -> RequestQuerySet:
    """The requests that are, were or will be this person's to decide."""
    return ApprovalRequest.objects.filter(_decidable(user))


def awaiting(user: User) -> RequestQuerySet:
    """The pending requests with an open stage for this person, in which they do not yet count."""
    if not user.has_role(Role.REVIEWER):
        return ApprovalRequest.objects.none()
    counted = Seat.objects.filter(
        Q(reviewer=user) | Q(person=user), request=OuterRef("request"), track=OuterRef("track")
    )
    open_stages = _stages_of(user).filter(~Exists(counted), opened_at__isnull=False, met_at=None)
    return ApprovalRequest.objects.pending().filter(_not_barred(user), ExistsForRow(open_stages))


def visible_requests(user: User) -> RequestQuerySet:
    return _reached_by(user, has_teams=bool(user.roles & TEAM_READERS))


def only_audits(request: ApprovalRequest, user: User) -> bool:
    """Whether they see this visible request as an auditor alone, and so may add nothing to it."""
    if not user.has_role(Role.AUDITOR):
        return False
    otherwise = _reached_by(user, has_teams=user.has_role(Role.OPERATOR))
    return not otherwise.filter(pk=request.pk).exists()


def _reached_by(user: User, *, has_teams: bool) -> RequestQuerySet:
    reached = _asked_by(user, is_proxy=True) | _decidable(user)
    if has_teams:
        reached |= in_teams_of(user, "team")
    return ApprovalRequest.objects.filter(reached)


def _decidable(user: User) -> Q:
    if not user.has_role(Role.REVIEWER):
        return Q(pk__in=[])
    decided = ApprovalDecision.objects.filter(request=OuterRef("pk"), reviewer=user)
    return (Q(ExistsForRow(_stages_of(user))) | Q(ExistsForRow(decided))) & _not_barred(user)


def _not_barred(user: User) -> Q:
    return Q(requester_may_approve=True) | ~_asked_by(user)


def _asked_by(user: User, **as_co_requester: bool) -> Q:
    others = CoRequester.objects.filter(user=user, **as_co_requester)
    return Q(requester=user) | Q(pk__in=others.values("request"))


def _stages_of(user: User) -> QuerySet[ApprovalStage]:
    """A stand-in gets what was still open when the absence began, and no older history."""
    named = Q(group=None) | _naming([user.pk])
    # Read apart, as there is rarely one, and the query without them is far quicker to build.
    absences = Absence.objects.current().filter(stand_in=user).values_list("starts_at", "user")
    if absences and (absent := list(absences.filter(user__in=holders_of(Role.REVIEWER)))):
        began, people = min(absent)[0], [person for _, person in absent]
        is_recent = Q(request__closed_at=None) | Q(request__closed_at__gte=began)
        named |= _naming(people) & is_recent
    return ApprovalStage.objects.filter(named, request=OuterRef("pk"))


def _naming(people: list[int]) -> Q:
    groups = User.groups.through.objects.filter(user__in=people).values("group")
    return Q(group__in=groups) | Q(escalates_to__in=groups, escalated_at__isnull=False)
