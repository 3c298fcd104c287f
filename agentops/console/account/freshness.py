"""When a browser session last proved who it is. A rule can demand that this was recent."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest

from tools.base import clock

KEY = "proved_at"


def logged_in_at(request: HttpRequest) -> datetime | None:
    at = request.session.get(KEY)
    return datetime.fromisoformat(at) if at else None


def note_proof(request: HttpRequest, at: datetime | None) -> None:
    request.session[KEY] = at and at.isoformat()


def note_login(request: HttpRequest, **_: Any) -> None:
    note_proof(request, clock.now())
