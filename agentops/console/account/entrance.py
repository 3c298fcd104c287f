"""The pages that a visitor can reach: the two first proofs, and the code that follows them."""

from axes.handlers.proxy import AxesProxyHandler
from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from agentops.console.account.forms import CodeForm, LoginForm
from agentops.console.errors.views import status_of
from agentops.console.screen import posted, screen
from agentops.login import admission, identities, provider
from agentops.login.admission import Proof, Standing, standing
from approvals.models import User
from tools.base import clock
from tools.base.errors import Forbidden, Refused


def destination(request: HttpRequest) -> str:
    """Where `next` leads, if that is one of our own pages."""
    asked = request.POST.get("next") or request.GET.get("next", "")
    is_ours = asked.startswith("/") and url_has_allowed_host_and_scheme(asked, None)
    return iri_to_uri(asked) if is_ours and asked.isprintable() else reverse("admin:index")


def go_on(request: HttpRequest, proof: Proof) -> HttpResponse:
    return redirect(proof.next if admission.present(request, proof) else "admin:login_code")


@screen("GET", "POST")
def log_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST" and standing(request) is not Standing.VISITOR:
        return redirect(destination(request))
    if request.method == "POST" and not settings.LOGIN.passwords:
        raise Forbidden(
            _("Passwords are turned off. Log in with %(provider)s.")
            % {"provider": settings.LOGIN.provider_name}
        )
    form = LoginForm(request, posted(request))
    if form.is_valid():
        return go_on(request, Proof(form.get_user(), clock.now(), destination(request)))
    context = {"title": _("Log in"), "form": form, "next": destination(request)}
    return render(request, "console/account/login.html", context | {"login": settings.LOGIN})


@screen("GET", "POST")
def enter_code(request: HttpRequest) -> HttpResponse:
    if (proof := admission.awaiting_code(request)) is None:
        messages.warning(request, _("That login has lapsed. Start again."))
        return redirect("admin:login")
    form = CodeForm(data=posted(request), user=proof.user)
    if form.is_bound:
        credentials = {"username": proof.user.username}
        if AxesProxyHandler.is_allowed(request, credentials) and form.is_valid():
            admission.complete(request, proof)
            return redirect(proof.next)
        # It goes on the trail, and counts towards the same lockout as a wrong password.
        auth.user_login_failed.send(__name__, credentials=credentials, request=request)
        if getattr(request, "axes_locked_out", False):
            return HttpResponse(status=429)  # The lockout's own page replaces it.
    context = {"title": _("Enter your code"), "form": form}
    return render(request, "console/account/code.html", context, status=400 if form.errors else 200)


@screen("POST")
def sign_on(request: HttpRequest) -> HttpResponse:
    return leave_for_provider(request, provider.LOG_IN)


def leave_for_provider(request: HttpRequest, purpose: str) -> HttpResponse:
    """A page, not a redirect: `form-action` would have to name every host on the way."""
    try:
        url = provider.departure(request, purpose, destination(request))
    except Refused as refusal:
        return _turned_away(request, refusal)
    context = {
        "title": _("Taking you to %(provider)s") % {"provider": settings.LOGIN.provider_name},
        "url": url,
    }
    response = render(request, "console/account/leaving.html", context)
    response["Refresh"] = f"0; url={url}"
    return response


@screen("GET")
def signed_on(request: HttpRequest) -> HttpResponse:
    try:
        identity = provider.arrival(request)
        if identity.purpose != provider.LOG_IN:
            _match_the_session(request, identity)
        user = identities.account_for(identity)
    except Refused as refusal:
        return _turned_away(request, refusal)
    if identity.purpose == provider.CONNECT:
        messages.success(
            request,
            _("From now on, log in with %(provider)s.")
            % {"provider": settings.LOGIN.provider_name},
        )
        return redirect(identity.next)
    return go_on(request, Proof(user, identity.proved_at, identity.next))


def _match_the_session(request: HttpRequest, identity: provider.Identity) -> None:
    user = request.user
    if not isinstance(user, User) or standing(request) is Standing.VISITOR:
        raise Forbidden(_("You were logged out meanwhile."))
    if identity.purpose == provider.CONNECT:
        identities.connect(user, identity)
        auth.update_session_auth_hash(request, user)
    elif identities.owner_of(identity) != user:
        raise Forbidden(
            _("You logged in there as someone other than %(username)s.")
            % {"username": user.username}
        )


def _turned_away(request: HttpRequest, refusal: Refused) -> HttpResponse:
    status = 502 if isinstance(refusal, provider.ProviderFailed) else status_of(refusal)
    context = {"title": _("That login did not work"), "message": str(refusal)}
    return render(request, "console/account/turned_away.html", context, status=status)
