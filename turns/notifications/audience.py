"""Who is told of a notice. It is asked when the notice is sorted, and again before each attempt."""

from django.conf import settings
from django.db.models import Q, QuerySet

from approvals.models import Role, User
from approvals.people.accounts import holders_of
from approvals.requests.eligibility import approvers
from turns.models import AgentTurn, Event, ItemStatus, MutedKind, Notice, NoticeKind, TurnStatus

RELATED = [
    "event__actor",
    "event__turn__requester",
    "event__turn__version__agent__team",
    "item__question__assignee",
    "request__owner",
]
"""What this module and `wording` read of a notice."""

# A stuck turn passes through the last two whenever a timer wakes it.
MAY_BE_STUCK = (TurnStatus.NEEDS_OPERATOR, TurnStatus.PLANNED, TurnStatus.RUNNING)


def still_matters(notice: Notice) -> bool:
    """False once what it asks of someone has been seen to."""
    match notice.kind:
        case NoticeKind.REVIEW | NoticeKind.REMINDER:
            return bool(notice.request and notice.request.is_pending and notice.request.owner_id)
        case NoticeKind.QUESTION:
            return bool(notice.item and notice.item.question.status == "open")
        case NoticeKind.UNKNOWN_OUTCOME:
            return bool(notice.item and notice.item.status == ItemStatus.IN_DOUBT)
    return notice.event.type != Event.TURN_PAUSED or notice.event.turn.status in MAY_BE_STUCK


def people_for(notice: Notice) -> QuerySet[User]:
    """Each of them may open the notice's page, and wants mail of its kind."""
    event, request = notice.event, notice.request
    is_new = event.type == Event.APPROVAL_REQUESTED
    doer = request.editor_id if request and is_new else event.actor_id
    muted = MutedKind.objects.filter(kind=notice.kind).values("user")
    people = _concerned(notice).filter(is_active=True).exclude(email="").exclude(pk__in=muted)
    has_a_role = Q(is_superuser=True) | Q(user_roles__isnull=False)
    people = people.filter(pk__in=User.objects.filter(has_a_role).values("pk"))
    return people.exclude(pk=doer) if doer else people


def channels_for(notice: Notice) -> list[str]:
    if _only_found_an_owner(notice):
        return []
    team = notice.event.turn.version.agent.team
    channels = settings.NOTIFICATIONS.channels.items()
    return [name for name, each in channels if each.takes(notice.kind, team.name if team else None)]


def _concerned(notice: Notice) -> QuerySet[User]:
    turn, request = notice.event.turn, notice.request
    if notice.kind == NoticeKind.DECISION:
        return User.objects.filter(pk__in=[turn.requester_id, turn.owner_id])
    if notice.kind == NoticeKind.QUESTION and notice.item:
        return User.objects.filter(pk=notice.item.question.assignee_id)
    if request is None:
        return User.objects.filter(Q(pk=turn.owner_id) | Q(pk__in=_operators(turn).values("pk")))
    if _only_found_an_owner(notice):
        return approvers(request).filter(pk=notice.event.data["owner"])
    return approvers(request)


def _only_found_an_owner(notice: Notice) -> bool:
    """The engine does so after each vote of a quorum, which is news to the new owner alone."""
    return notice.event.type == Event.APPROVAL_ASSIGNED and notice.event.actor_id is None


def _operators(turn: AgentTurn) -> QuerySet[User]:
    operators, team_id = holders_of(Role.OPERATOR), turn.version.agent.team_id
    return operators.filter(Q(groups=team_id) | Q(is_superuser=True)) if team_id else operators
