from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import render

from agentops.console.agents.catalogue import offers
from agentops.console.inbox.rows import waiting_for
from agentops.console.questions.rows import open_for
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn_list.filters import listed_turns
from agentops.console.workers.fleet import Fleet
from approvals.models import Role, User
from approvals.requests.eligibility import reviewers
from approvals.requests.visibility import decidable_by
from tools.base import clock
from turns.actions.resolve import doubts
from turns.models import AgentTurn, BackgroundJob, JobStatus, Pause, Question, Service, TurnStatus

FEW = 5


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    user = request.user
    context = {
        "title": f"Hello, {user.first_name or user.username}",
        "is_demo": settings.DEMO,
        "questions": open_for(user)[:FEW],
        "owned": listed_turns(user).filter(owner=user).exclude(requester=user)[:FEW],
        **{role.value: section(user) for role, section in SECTIONS.items() if user.has_role(role)},
    }
    return render(request, "console/home.html", context)


def _for_staff(user: User) -> dict[str, Any]:
    return {"offers": offers(), "turns": listed_turns(user).filter(requester=user)[:FEW]}


def _for_reviewer(user: User) -> dict[str, Any]:
    return {"requests": waiting_for(user)[:FEW], "was_ever_asked": decidable_by(user).exists()}


def _for_operator(user: User) -> dict[str, Any]:
    by_status = AgentTurn.objects.unfinished().values_list("status").annotate(Count("pk"))
    counts = dict(by_status)
    failed = Q(status=TurnStatus.FAILED, ended_at__gt=clock.now() - timedelta(days=1))
    return {
        "counts": counts,
        "unfinished": sum(counts.values()),
        "failed": AgentTurn.objects.filter(failed).count(),
        "unknown": doubts(user).count(),
        "pauses": Pause.objects.filter(resumed_at=None).count(),
        "outages": Service.objects.filter(allowance__isnull=False).count(),
        "fleet": Fleet.now(),
        "questions": Question.objects.open().count(),
        "failed_jobs": BackgroundJob.objects.filter(status=JobStatus.FAILED).count(),
        "stuck": listed_turns(user).filter(status=TurnStatus.NEEDS_OPERATOR)[:FEW],
        "turns": listed_turns(user)[: FEW * 2],
    }


def _for_admin(user: User) -> dict[str, Any]:
    holders = {
        role.value: Count(
            "pk", distinct=True, filter=Q(user_roles__role=role) | Q(is_superuser=True)
        )
        for role in Role
    }
    return {
        "holders": User.objects.filter(is_active=True).aggregate(**holders),
        "has_reviewer": reviewers().exists(),
        "offers": offers(),
    }


SECTIONS = {
    Role.STAFF: _for_staff,
    Role.REVIEWER: _for_reviewer,
    Role.OPERATOR: _for_operator,
    Role.ADMIN: _for_admin,
}
