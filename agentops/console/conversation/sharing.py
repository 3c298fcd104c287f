"""Who takes part in a conversation."""

from functools import partial
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm
from agentops.console.screen import SignedInRequest, screen
from tools.base.errors import NotFound, Refused
from turns.actions.session_settings import find_settings, may_set_up
from turns.actions.share import guests_of, require_may_share, share, unshare


class GuestForm(ActionForm):
    user = forms.CharField(label=gettext_lazy("Colleague's username"))
    user.widget.attrs |= {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    session, obstacle = find_settings(key, request.user), ""
    if "remove" in request.POST:
        return _remove(request, key, request.POST.get("remove", ""))
    form = GuestForm(request.POST if request.method == "POST" else None)
    if form.send(partial(share, key, actor=request.user)):
        messages.success(request, _("Shared. They find it under My requests."))
        return redirect("admin:sharing", key)
    try:
        require_may_share(session, request.user)
    except Refused as refusal:
        obstacle = str(refusal)
    context = {
        "title": _("Sharing"),
        "session": session,
        "guests": guests_of(session),
        "may_remove": may_set_up(session, request.user),
        "form": form,
        "obstacle": obstacle,
    }
    return render(request, "console/conversation/sharing.html", context, status=form.status)


def _remove(request: SignedInRequest, key: UUID, username: str) -> HttpResponse:
    try:
        unshare(key, user=username, actor=request.user)
    except NotFound as refusal:
        messages.warning(request, str(refusal))
        return redirect("admin:sharing", key)
    if username == request.user.username:
        messages.success(request, _("You left the conversation."))
        return redirect("admin:index")
    messages.success(request, _("%(name)s is no longer a guest.") % {"name": username})
    return redirect("admin:sharing", key)
