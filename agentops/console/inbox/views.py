from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.inbox.rows import closed_for, waiting_for, with_others
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.bulk.groups import groups_for
from agentops.presenting.paging import page_of
from approvals.models import Role
from approvals.people.accounts import require_role
from approvals.requests.visibility import decidable_by
from tools.base.text import storable
from turns.reports.search import search_requests

TABS = {
    "": waiting_for,
    "mine": lambda reviewer: waiting_for(reviewer).filter(owner=reviewer),
    "others": with_others,
    "closed": closed_for,
}


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.REVIEWER, to=_("open the inbox"))
    tab = asked if (asked := request.GET.get("show", "")) in TABS else ""
    rows = TABS[tab](request.user)
    if words := storable(request.GET.get("q", "")).strip()[:200]:
        rows = search_requests(rows, words)
    context = {
        "title": _("Inbox"),
        "page": page_of(rows, request),
        "groups": [] if tab or words else groups_for(request.user),
        "tab": tab,
        "shows_closed": tab == "closed",
        "words": words,
        "was_ever_asked": decidable_by(request.user).exists(),
    }
    return render(request, "console/inbox/inbox.html", context)
