from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn_list.filters import listed_turns
from agentops.presenting.paging import page_of
from tools.base.errors import Conflict
from turns.actions.retry_job import retry_job, visible_jobs


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    jobs = visible_jobs(request.user).defer("arguments_text", "report_text")
    page = page_of(jobs.order_by("-created_at", "pk"), request)
    return render(request, "console/jobs/list.html", {"title": _("Jobs"), "page": page})


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    job = get_object_or_404(visible_jobs(request.user).defer("arguments_text"), pk=key)
    report = sorted(job.report, key=lambda row: row.get("done") is not False)  # Refusals first.
    page = page_of(report, request)
    named = [row["turn"] for row in page.rows if "turn" in row]
    turns = {str(turn.pk): turn for turn in listed_turns(request.user).filter(pk__in=named)}
    context = {
        "title": job.title,
        "job": job,
        "page": page,
        "rows": [(row, turns.get(row.get("turn", ""))) for row in page.rows],
        "refused": sum(row.get("done") is False for row in report),
    }
    return render(request, "console/jobs/job.html", context)


@screen("POST")
def retry(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        retry_job(key, actor=request.user)
    except Conflict as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:job", key)
