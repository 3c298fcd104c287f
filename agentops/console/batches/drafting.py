"""From the upload to the start."""

from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.batches.forms import ReadingForm, StartForm, UploadForm
from agentops.console.batches.wording import Line, what_it_takes
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting import batches as downloads
from agentops.presenting.paging import page_of
from tools.base.errors import Invalid, Refused
from tools.base.limits import MB, limits
from turns.actions.submit import current_version
from turns.batches.drafts import arrange_batch, discard_batch, form_for, upload_batch
from turns.batches.preview import Preview, preview_of
from turns.batches.questions import remarks
from turns.batches.starting import start_batch
from turns.models.batch import Batch


@screen("GET", "POST")
def upload(request: SignedInRequest, name: str) -> HttpResponse:
    fields, obstacle = form_for(name, request.user), ""
    try:
        fields.require_fillable()
    except Invalid as refusal:
        obstacle = str(refusal)
    form = UploadForm(posted(request), request.FILES if request.method == "POST" else None)
    if batch := form.send(lambda file: upload_batch(name, file, actor=request.user)):
        return redirect("admin:batch", batch.pk)
    agent = current_version(name, request.user).agent
    context = {
        "title": _("New batch: %(agent)s") % {"agent": agent.title},
        "agent": agent,
        "form": form,
        "obstacle": obstacle,
        "fields": [(each, what_it_takes(each)) for each in fields.fields],
        "barred": ", ".join(each.title for each in fields.barred),
        "most_rows": limits().batch_rows,
        "most_megabytes": round(limits().upload_bytes / MB, 1),
    }
    return render(request, "console/batches/upload.html", context, status=form.status)


@screen("GET")
def template(request: SignedInRequest, name: str) -> HttpResponseBase:
    return downloads.template(request, request.user, name)


def check(request: SignedInRequest, batch: Batch) -> HttpResponse:
    """One form holds columns and Start, so that a change that was not previewed cannot be lost."""
    try:
        preview = preview_of(batch)
    except Refused as refusal:
        context = {"title": batch.file_name, "batch": batch, "obstacle": str(refusal)}
        return render(request, "console/batches/preview.html", context)
    reading, start = ReadingForm(posted(request), preview), StartForm(None, preview)
    arrange = partial(arrange_batch, batch.pk, actor=request.user)
    if not (arranged := reading.send(lambda **given: arrange(**reading.changes()))):
        return _page(request, preview, reading, start, reading.status)
    if "start" not in request.POST:
        return redirect("admin:batch", batch.pk)
    if arranged.choices_text != batch.choices_text:
        preview = preview_of(arranged)
    start = StartForm(request.POST, preview)
    if start.send(partial(start_batch, batch.pk, actor=request.user)):
        messages.success(request, _("Started. Its reference is %(batch)s.") % {"batch": batch})
        return redirect("admin:batch", batch.pk)
    return _page(request, preview, ReadingForm(None, preview), start, start.status)


def _page(
    request: SignedInRequest, preview: Preview, reading: ReadingForm, start: StartForm, status: int
) -> HttpResponse:
    views = {
        "": (_("All rows"), preview.tasks),
        "errors": (_("Errors"), preview.faulty),
        "duplicates": (_("Duplicates"), preview.duplicates),
        "repeats": (_("Already ran"), preview.repeats),
    }
    shown = asked if (asked := request.GET.get("rows", "")) in views else ""
    page = page_of(views[shown][1], request)
    context = {
        "title": preview.batch.file_name,
        "batch": preview.batch,
        "preview": preview,
        "reading": reading,
        "start": start,
        "is_refused": status != 200,
        "remarks": remarks(preview.sheets, preview.table, preview.sources, preview.choices.zone),
        "barred": ", ".join(each.title for each in preview.form.barred),
        "tabs": [(key, label, len(rows)) for key, (label, rows) in views.items() if rows],
        "shown": shown,
        "page": page,
        "lines": [Line.of(each, preview) for each in page.rows],
    }
    return render(request, "console/batches/preview.html", context, status=status)


@screen("POST")
def discard(request: SignedInRequest, key: UUID) -> HttpResponse:
    discard_batch(key, actor=request.user)
    messages.success(request, _("The draft was discarded. Nothing ran."))
    return redirect("admin:batches")
