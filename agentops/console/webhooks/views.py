from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.console.webhooks.filters import LogFilters
from agentops.presenting.paging import page_of
from turns.triggers.webhooks.overview import list_deliveries, list_hooks, logged_names


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    public_url = settings.CONFIG.web.public_url
    context = {
        "title": _("Webhooks"),
        "hooks": list_hooks(request.user),
        "origin": public_url or request.build_absolute_uri("/").rstrip("/"),
        "is_guessed": not public_url,
    }
    return render(request, "console/webhooks/list.html", context)


@screen("GET")
def show_log(request: SignedInRequest) -> HttpResponse:
    names = logged_names(request.user) | {hook.name for hook in list_hooks(request.user)}
    filters = LogFilters(request.GET, names)
    page = page_of(filters.narrow(list_deliveries(request.user)), request)
    context = {
        "title": _("Webhook deliveries"),
        "filters": filters,
        "is_narrowed": filters.has_changed() or page.number > 1,
        "page": page,
    }
    return render(request, "console/webhooks/log.html", context)
