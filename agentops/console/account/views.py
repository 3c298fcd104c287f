from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.account.entrance import destination, go_on, leave_for_provider
from agentops.console.account.forms import ConfirmationForm
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.login import provider
from agentops.login.admission import Proof
from agentops.login.identities import is_managed
from approvals.audit.trail import record_change
from approvals.models import Change
from tools.base import clock
from tools.base.errors import Forbidden


@screen("GET", "POST")
def change_password(request: SignedInRequest) -> HttpResponse:
    user = request.user
    if not user.has_usable_password():
        raise Forbidden(
            _("You log in with %(provider)s, and have no password.")
            % {"provider": settings.LOGIN.provider_name}
        )
    form = PasswordChangeForm(user, request.POST or None)
    form.fields["new_password1"].help_text = _("At least 8 characters, and hard to guess.")
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        with transaction.atomic():
            form.save()
            record_change(Change.USER_CHANGED, user.username, actor=user, password="set")
        update_session_auth_hash(request, user)
        messages.success(request, _("Your password is changed."))
        return redirect("admin:index")
    context = {"title": _("Change your password"), "form": form}
    status = 400 if form.errors else 200
    return render(request, "console/account/password.html", context, status=status)


@screen("GET", "POST")
def reauthenticate(request: SignedInRequest) -> HttpResponse:
    """A login like any other, with its code, by the person who is already here."""
    by_provider = is_managed(request.user)
    if not (by_provider or settings.LOGIN.passwords):
        raise Forbidden(_("Passwords are turned off, and this account has no other way to log in."))
    if by_provider and request.method == "POST":
        return leave_for_provider(request, provider.CONFIRM)
    form = ConfirmationForm(request, posted(request))
    if form.is_valid():
        return go_on(request, Proof(request.user, clock.now(), destination(request)))
    context = {
        "title": _("Confirm that it is you"),
        "form": form,
        "next": destination(request),
        "provider_name": settings.LOGIN.provider_name if by_provider else "",
    }
    status = 400 if form.errors else 200
    return render(request, "console/account/confirm.html", context, status=status)
