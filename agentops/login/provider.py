"""The round trip to the OpenID Connect provider: the code flow, with state and PKCE."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from tools.base import clock
from tools.base.errors import Forbidden, Invalid, NotFound, Refused
from tools.base.paths import expanded
from tools.base.text import describe

logger = logging.getLogger(__name__)

LOG_IN, CONFIRM, CONNECT = ("log_in", "confirm", "connect")
CLOCK_SKEW_SECONDS = 60


class ProviderFailed(Refused):
    code = "provider_failed"


@dataclass(frozen=True)
class Identity:
    subject: str
    claims: dict[str, Any]
    proved_at: datetime | None
    """A provider that still has a session asks nothing, so this can be long ago."""
    purpose: str
    next: str


def departure(request: HttpRequest, purpose: str, next: str) -> str:
    """The address at the provider to send the browser to."""
    provider = _provider(request)
    anew = {} if purpose == LOG_IN else {"prompt": "login", "max_age": "0"}
    with _talking():
        answer = provider.redirect(request, purpose, next, time.time(), auth_params=anew)
        # Not translated: for the log.
        if not answer.url.startswith(("https://", "http://")):
            raise ValueError("Its authorization endpoint is not a web address.")
        return str(answer.url)


def arrival(request: HttpRequest) -> Identity:
    provider = _provider(request)
    if "error" in request.GET or "code" not in request.GET:
        raise Forbidden(_("The provider did not log you in."))
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise Invalid(_("That login is out of date, or began in another browser.")) from None
    with _talking():
        adapter = provider.get_oauth2_adapter(request)
        client = adapter.get_client(request, provider.app)
        tokens = adapter.get_access_token_data(
            request, provider.app, client, state["pkce_code_verifier"]
        )
        login = adapter.complete_login(
            request, provider.app, adapter.parse_token(tokens), response=tokens
        )
        vouched, more = (login.account.extra_data[each] for each in ("id_token", "userinfo"))
        # Not translated: for the log.
        if vouched["iss"].rstrip("/") != settings.LOGIN.issuer or vouched["sub"] != more["sub"]:
            raise ValueError("The ID token names another issuer, or another person.")
        if not login.account.uid.isprintable():
            raise ValueError("The subject is not printable.")  # Not translated: for the log.
        at = float(vouched.get("auth_time") or 0)
        proved_at = clock.after(min(0, at - time.time())) if at else None
    if state["process"] != LOG_IN and at < state["data"] - CLOCK_SKEW_SECONDS:
        raise Forbidden(
            _("The provider did not ask you to log in again, so that proves nothing new.")
        )
    return Identity(login.account.uid, vouched | more, proved_at, state["process"], state["next"])


class _Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    @property
    def basic_auth(self) -> bool:
        """A provider that lists no method takes Basic. allauth would post the secret to it."""
        methods = self.openid_config.get("token_endpoint_auth_methods_supported") or ()
        return "client_secret_post" not in methods

    def get_provider(self) -> "_Provider":
        return _provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        path, public_url = reverse("admin:signed_on"), settings.CONFIG.web.public_url
        return f"{public_url}{path}" if public_url else request.build_absolute_uri(path)


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = _Adapter


def _provider(request: HttpRequest) -> _Provider:
    login = settings.LOGIN
    if not login.issuer:
        raise NotFound(_("Single sign-on is not set up."))
    app = SocialApp(
        provider=_Provider.id,
        provider_id=login.issuer,
        client_id=login.client_id,
        secret=_client_secret(),
        settings={
            "server_url": login.issuer,
            "scope": ["openid", *login.scopes],
            "oauth_pkce_enabled": True,
        },
    )
    return _Provider(request, app=app)


def _client_secret() -> str:
    """Read afresh each time, so that one in a file can rotate without a restart."""
    variable, file = settings.LOGIN.client_secret_env, settings.LOGIN.client_secret_file
    try:
        path = settings.HOME / expanded(file or "")
        secret = str(path.read_text("utf-8-sig") if file else os.environ.get(variable or "", ""))
    except (OSError, ValueError):
        secret = ""
    if not secret.strip():
        place = file or variable
        raise ProviderFailed(
            _("The client secret is missing. It belongs in %(place)s.") % {"place": place}
        )
    return secret.strip()


@contextmanager
def _talking() -> Iterator[None]:
    """An answer of the wrong shape fails inside the library, with any of these."""
    misshapen = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
    try:
        yield
    except (OAuth2Error, OSError, ImproperlyConfigured, *misshapen) as error:
        logger.warning("Single sign-on failed. %s", describe(error))
        raise ProviderFailed(
            _("The provider gave no usable answer. The cause is in the server's log.")
        ) from None
