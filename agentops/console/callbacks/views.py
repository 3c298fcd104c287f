from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from tools.base.errors import Conflict
from turns.models.callback import CallbackStatus
from turns.triggers.callbacks.retrying import retry_callback, visible_callbacks

UNSHOWN = ("turn__message", "turn__input_text", "turn__output_text", "turn__version__prompt")


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    rows = visible_callbacks(request.user).select_related("turn__version__agent").defer(*UNSHOWN)
    status = _tab(request.GET)
    context = {
        "title": _("Callbacks"),
        "statuses": CallbackStatus.choices,
        "status": status,
        "page": page_of(rows.filter(status=status) if status else rows, request),
    }
    return render(request, "console/callbacks/list.html", context)


@screen("POST")
def retry(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        retry_callback(key, actor=request.user)
        messages.success(request, _("It is queued again."))
    except Conflict as refusal:
        messages.error(request, str(refusal))
    status = _tab(request.POST)
    return redirect(reverse("admin:callbacks", query={"status": status} if status else None))


def _tab(fields: QueryDict) -> str:
    status = fields.get("status", "")
    return status if status in CallbackStatus.values else ""
