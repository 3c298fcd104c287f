"""Receivers that put logins on the trail, however the person logs in."""

from typing import Any

from django.http import HttpRequest

from approvals.audit.trail import record_change
from approvals.models import Change, User


def note_login(request: HttpRequest | None, user: User, **_: Any) -> None:
    record_change(Change.LOGGED_IN, user.username, actor=user, address=_address(request))


def note_logout(request: HttpRequest | None, user: User | None, **_: Any) -> None:
    if user:
        record_change(Change.LOGGED_OUT, user.username, actor=user, address=_address(request))


def note_failure(credentials: dict[str, Any], request: HttpRequest | None = None, **_: Any) -> None:
    name = str(credentials.get("username", ""))
    # People type their password into the wrong box, and the trail cannot forget.
    is_known = name.isprintable() and User.objects.filter(username=name).exists()
    # Not translated: it is stored.
    record_change(
        Change.LOGIN_FAILED, name if is_known else "an unknown user", address=_address(request)
    )


def _address(request: HttpRequest | None) -> str:
    return str(request.META.get("REMOTE_ADDR", "")) if request else ""
