from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.agents.catalogue import offers
from agentops.console.inbox.rows import waiting_for
from agentops.console.questions.rows import open_for
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn_list.filters import listed_turns
from agentops.console.workers.fleet import Fleet
from agentops.presenting.reach import Reach
from approvals.models import Role, User
from approvals.people.programs import people
from approvals.requests.eligibility import reviewers
from approvals.requests.visibility import decidable_by
from tools.base import clock
from turns.actions.causes import counted_once
from turns.actions.pause import visible_pauses
from turns.actions.resolve import doubts
from turns.actions.retry_job import visible_jobs
from turns.models import AgentTurn, JobStatus, Question, TurnStatus
from turns.reports.kin import asked_for

FEW = 5
NO_APPROVER = "no_approver"


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    user = request.user
    context = {
        "title": _("Hello, %(name)s") % {"name": user.first_name or user.username},
        "is_demo": settings.DEMO,
        "questions": open_for(user)[:FEW],
        "owned": asked_for(listed_turns(user)).filter(owner=user).exclude(requester=user)[:FEW],
        **{role.value: section(user) for role, section in SECTIONS.items() if user.has_role(role)},
    }
    return render(request, "console/home.html", context)


def _for_staff(user: User) -> dict[str, Any]:
    own = asked_for(listed_turns(user)).filter(requester=user)
    return {"offers": offers(user), "turns": own[:FEW]}


def _for_reviewer(user: User) -> dict[str, Any]:
    return {"requests": waiting_for(user)[:FEW], "was_ever_asked": decidable_by(user).exists()}


def _for_operator(user: User) -> dict[str, Any]:
    """A task that waits is counted and listed, since its request only says that it is waiting."""
    turns = AgentTurn.objects.operated_by(user).filter(is_replay=False)
    stuck = listed_turns(user).operated_by(user)
    stuck = stuck.filter(status=TurnStatus.NEEDS_OPERATOR, is_replay=False)
    by_status = turns.unfinished().values_list("status").annotate(Count("pk"))
    counts = dict(by_status)
    failed = Q(status=TurnStatus.FAILED, ended_at__gt=clock.now() - timedelta(days=1))
    return {
        "counts": counts,
        "unfinished": sum(counts.values()),
        "failed": counted_once(turns.filter(failed)).count(),
        "unknown": doubts(user).count(),
        "pauses": visible_pauses(user).filter(resumed_at=None).count(),
        "outages": Reach(user).services().filter(allowance__isnull=False).count(),
        "fleet": Fleet.now(),
        "questions": Question.objects.visible_to(user).open().count(),
        "failed_jobs": visible_jobs(user).filter(status=JobStatus.FAILED).count(),
        "stuck": stuck.exclude(error_code=NO_APPROVER)[:FEW],
        "undecidable": stuck.filter(error_code=NO_APPROVER)[:FEW],
        "turns": asked_for(listed_turns(user))[: FEW * 2],
    }


def _for_admin(user: User) -> dict[str, Any]:
    holders = {
        role.value: Count(
            "pk", distinct=True, filter=Q(user_roles__role=role) | Q(is_superuser=True)
        )
        for role in Role
    }
    counts = people().filter(is_active=True).aggregate(**holders)
    labels = {
        Role.STAFF: _("Staff"),
        Role.REVIEWER: _("Reviewers"),
        Role.OPERATOR: _("Operators"),
        Role.ADMIN: _("Admins"),
        Role.AUDITOR: _("Auditors"),
    }
    return {
        "holders": [(label, counts[role]) for role, label in labels.items()],
        "has_reviewer": reviewers().exists(),
        "offers": offers(user),
    }


def _for_auditor(user: User) -> dict[str, Any]:
    return {"turns": asked_for(listed_turns(user))[: FEW * 2]}


SECTIONS = {
    Role.STAFF: _for_staff,
    Role.REVIEWER: _for_reviewer,
    Role.OPERATOR: _for_operator,
    Role.ADMIN: _for_admin,
    Role.AUDITOR: _for_auditor,
}
