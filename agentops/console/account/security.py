"""One's own second factor, and connecting one's account to the provider."""

from functools import wraps
from typing import Any
from urllib.parse import urlencode

from allauth.mfa.totp.internal.auth import clear_totp_secret
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from agentops.console.account.entrance import leave_for_provider
from agentops.console.account.forms import EnrolmentForm
from agentops.console.account.freshness import logged_in_at
from agentops.console.screen import SignedInRequest, View, posted, screen
from agentops.login import provider, second_factor
from agentops.login.admission import note_passed
from agentops.login.identities import is_managed
from tools.base import clock

FRESH_SECONDS = 600


def after_a_fresh_login(view: View) -> View:
    """So that a browser which was left open cannot change how its owner logs in."""

    @wraps(view)
    def guarded(request: SignedInRequest, **parameters: Any) -> HttpResponseBase:
        if (at := logged_in_at(request)) and at > clock.after(-FRESH_SECONDS):
            return view(request, **parameters)
        return redirect(f"{reverse('admin:reauthenticate')}?{urlencode({'next': request.path})}")

    return guarded


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    context = {
        "title": _("Login and security"),
        "login": settings.LOGIN,
        "has_factor": second_factor.factor_of(request.user),
        "is_required": second_factor.is_required_of(request.user),
        "codes_left": second_factor.codes_left(request.user),
        "is_managed": is_managed(request.user),
    }
    return render(request, "console/account/security.html", context)


@screen("GET", "POST")
@after_a_fresh_login
def enrol(request: SignedInRequest) -> HttpResponse:
    if second_factor.factor_of(request.user):
        return redirect("admin:security")
    form = EnrolmentForm(data=posted(request), user=request.user)
    if form.is_valid():
        codes = second_factor.enrol(request.user, form.secret)
        clear_totp_secret(request)
        note_passed(request, request.user)
        return _show_codes(request, codes)
    adapter = second_factor.Adapter()
    drawing = adapter.build_totp_svg(adapter.build_totp_url(request.user, form.secret))
    context = {
        "title": _("Set up a second factor"),
        "form": form,
        "qr_code": mark_safe(drawing[drawing.index("<svg") :]),  # One path, and no text.
        "is_required": second_factor.is_required_of(request.user),
    }
    status = 400 if form.errors else 200
    return render(request, "console/account/enrol.html", context, status=status)


@screen("POST")
@after_a_fresh_login
def renew_codes(request: SignedInRequest) -> HttpResponse:
    return _show_codes(request, second_factor.renew_codes(request.user))


@screen("POST")
@after_a_fresh_login
def remove(request: SignedInRequest) -> HttpResponse:
    second_factor.remove(request.user, actor=request.user)
    messages.success(request, _("Your second factor is removed."))
    return redirect("admin:security")


@screen("POST")
@after_a_fresh_login
def connect(request: SignedInRequest) -> HttpResponse:
    return leave_for_provider(request, provider.CONNECT)


def _show_codes(request: SignedInRequest, codes: list[str]) -> HttpResponse:
    context = {"title": _("Save your recovery codes"), "codes": codes}
    return render(request, "console/account/recovery_codes.html", context)
