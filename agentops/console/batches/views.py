"""The list of batches, and a batch that has started."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.batches import drafting
from agentops.console.batches.forms import ReasonForm
from agentops.console.batches.wording import look_of
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting import batches as downloads
from agentops.presenting.paging import page_of
from approvals.models import Role
from tools.base.text import shorten
from turns.batches.lookups import find_batch, require_started, visible_batches
from turns.batches.progress import (
    BatchStatus,
    Progress,
    RowStatus,
    error_of,
    having,
    progress_of,
    rows_of,
    status_of,
)
from turns.batches.starting import start_batch
from turns.batches.steering import CANCELLED, cancel_batch, retry_batch, retry_plan
from turns.models import Agent
from turns.models.batch import Batch, BatchRow


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    page = page_of(visible_batches(request.user).order_by("-created_at", "pk"), request)
    agents = Agent.objects.visible_to(request.user).exclude(current_version=None)
    context = {
        "title": _("Batches"),
        "page": page,
        "lines": [_summary(each) for each in progress_of(page.rows)],
        "agents": agents if request.user.has_role(Role.STAFF) else [],
    }
    return render(request, "console/batches/list.html", context)


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    batch = find_batch(key, request.user)
    if batch.is_draft:
        return drafting.check(request, batch)
    if request.method == "POST":  # Start was pressed twice, or in a second tab.
        start_batch(key, actor=request.user, seen_digest=request.POST.get("seen_digest", ""))
        return redirect("admin:batch", key)
    [progress] = progress_of([batch])
    shown = asked if (asked := request.GET.get("status", "")) in RowStatus.values else ""
    page = page_of(having(shown, rows_of(batch)) if shown else rows_of(batch), request)
    headings, counts = batch.headings, progress.counts
    context = {
        **_summary(progress),
        "title": batch.file_name,
        "figures": [(each, look_of(each), counts[each]) for each in RowStatus if counts[each]],
        "may_retry": counts[RowStatus.FAILED] and batch.state not in CANCELLED,
        "is_moving": progress.status in (BatchStatus.RUNNING, BatchStatus.CANCELLING),
        "row_count": counts.total(),
        "shown": shown,
        "page": page,
        "lines": [_line(row, headings) for row in page.rows],
        "entries": batch.entries.select_related("actor"),
    }
    return render(request, "console/batches/batch.html", context)


def _summary(progress: Progress) -> dict[str, Any]:
    failed = progress.counts[RowStatus.FAILED]
    return {
        "batch": progress.batch,
        "progress": progress,
        "look": look_of(progress.status, has_failures=bool(failed)),
        "failed": failed,
    }


def _line(row: BatchRow, headings: list[str]) -> dict[str, Any]:
    cells = (f"{name} {cell}" for name, cell in zip(headings, row.cells, strict=True) if cell)
    return {
        "row": row,
        "gist": shorten(" ".join(shorten(" · ".join(cells), 500).split()), 110),
        "status": (status := status_of(row)),
        "look": look_of(status),
        "error": shorten(error_of(row), 300),
        "output": shorten(row.turn.output_text, 300) if row.turn else "",
    }


@screen("GET", "POST")
def cancel(request: SignedInRequest, key: UUID) -> HttpResponse:
    def context(batch: Batch) -> dict[str, Any]:
        return {"title": _("Cancel this batch"), "progress": progress_of([batch])[0]}

    done = _("Cancelled. A step that has started still runs to its end.")
    return _confirm(request, key, cancel_batch, done, "console/batches/cancel.html", context)


@screen("GET", "POST")
def retry(request: SignedInRequest, key: UUID) -> HttpResponse:
    def context(batch: Batch) -> dict[str, Any]:
        plan = retry_plan(batch, request.user)
        groups = [
            (
                plan.resubmitted,
                _("Start again"),
                _("Nothing was changed, so each gets a new turn."),
            ),
            (plan.resumed, _("Go on"), _("Each goes on from its failed step. None is done twice.")),
            (
                plan.for_operator,
                _("Need an operator"),
                _("A change was made, or may have been. Starting again could repeat it."),
            ),
            (plan.taken_over, _("Ran elsewhere"), _("Another batch has run these since.")),
        ]
        return {
            "title": _("Retry failed rows"),
            "groups": [
                {"heading": heading, "text": text, "count": count, "rows": rows[:30]}
                for rows, heading, text in groups
                if (count := rows.count())
            ],
            "count": plan.resubmitted.count() + plan.resumed.count(),
            "blocked_by": plan.blocked_by,
        }

    done = _("The rows are queued again.")
    return _confirm(request, key, retry_batch, done, "console/batches/retry.html", context)


def _confirm(
    request: SignedInRequest,
    key: UUID,
    action: Callable[..., Batch],
    done: str,
    template: str,
    context: Callable[[Batch], dict[str, Any]],
) -> HttpResponse:
    require_started(batch := find_batch(key, request.user))
    form = ReasonForm(posted(request))
    if form.send(partial(action, key, actor=request.user)):
        messages.success(request, done)
        return redirect("admin:batch", key)
    shown = {"batch": batch, "form": form, **context(batch)}
    return render(request, template, shown, status=form.status)


@screen("GET")
def results(request: SignedInRequest, key: UUID) -> HttpResponseBase:
    return downloads.results(request, request.user, key)
