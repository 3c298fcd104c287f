"""Which requests a person sees. Each is one query, so lists and counts can use it."""

from django.contrib.auth.models import Group
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from approvals.models import (
    Absence,
    ApprovalDecision,
    ApprovalRequest,
    ApprovalStage,
    Role,
    Seat,
    User,
)
from approvals.models.request import RequestQuerySet
from approvals.people.accounts import holders_of
from approvals.people.teams import in_teams_of


def decidable_by(user: User) -> RequestQuerySet:
    """The requests that are, were or will be this person's to decide."""
    return ApprovalRequest.objects.filter(_decidable(user))


def awaiting(user: User) -> RequestQuerySet:
    """The pending requests with an open stage for this person, in which they do not yet count."""
    counted = Seat.objects.filter(
        Q(reviewer=user) | Q(person=user), request=OuterRef("request"), track=OuterRef("track")
    )
    open_stages = _stages_of(user).filter(~Exists(counted), opened_at__isnull=False, met_at=None)
    return decidable_by(user).pending().filter(Exists(open_stages))


def visible_requests(user: User) -> RequestQuerySet:
    visible = _asked_by(user) | _decidable(user)
    if user.has_role(Role.OPERATOR):
        visible |= in_teams_of(user, "team")
    return ApprovalRequest.objects.filter(visible)


def _decidable(user: User) -> Q:
    if not user.has_role(Role.REVIEWER):
        return Q(pk__in=[])
    decided = ApprovalDecision.objects.filter(request=OuterRef("pk"), reviewer=user)
    is_named = Q(Exists(_stages_of(user))) | Q(Exists(decided))
    return is_named & (Q(requester_may_approve=True) | ~_asked_by(user))


def _asked_by(user: User) -> Q:
    others = ApprovalRequest.co_requesters.through.objects.filter(user=user)
    return Q(requester=user) | Q(pk__in=others.values("approvalrequest"))


def _stages_of(user: User) -> QuerySet[ApprovalStage]:
    """A stand-in gets what was still open when the absence began, and no older history."""
    absences = Absence.objects.current().filter(stand_in=user, user__in=holders_of(Role.REVIEWER))
    began = absences.order_by("starts_at").values("starts_at")[:1]
    is_recent = Q(request__closed_at=None) | Q(request__closed_at__gte=Subquery(began))
    own = _naming(Group.objects.filter(user=user))
    borrowed = _naming(Group.objects.filter(user__in=absences.values("user"))) & is_recent
    return ApprovalStage.objects.filter(Q(group=None) | own | borrowed, request=OuterRef("pk"))


def _naming(groups: QuerySet[Group]) -> Q:
    return Q(group__in=groups) | Q(escalates_to__in=groups, escalated_at__isnull=False)
