from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from turns.models import Delivery, NoticeKind
from turns.notifications.preferences import (
    OCCASIONS,
    obstacles_for,
    preferences_of,
    set_preferences,
)


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    user = request.user
    if request.method == "POST":
        ticked = request.POST.getlist("kinds")
        set_preferences(user, {kind: kind in ticked for kind in NoticeKind.values})
        messages.success(request, _("Your preferences are saved."))
        return redirect("admin:notifications")
    wanted = preferences_of(user)
    own = Delivery.objects.filter(recipient=user).order_by("-created_at", "pk")
    context = {
        "title": _("Notifications"),
        "choices": [(kind, kind.label, OCCASIONS[kind], wanted[kind]) for kind in NoticeKind],
        "obstacles": obstacles_for(user),
        "page": page_of(own, request),
    }
    return render(request, "console/notifications/preferences.html", context)
