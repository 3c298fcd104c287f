"""A rate limit for each token, counted in this process's memory so that it costs no query."""

import threading
from time import monotonic
from typing import TYPE_CHECKING
from uuid import UUID

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from approvals.models import ApiToken
from tools.base.limits import limits

if TYPE_CHECKING:  # That module imports this one, through the settings.
    from rest_framework.views import APIView

_lock = threading.Lock()
_buckets: dict[UUID, tuple[float, float]] = {}
"""How many requests each token had left, and when."""


class TokenThrottle(BaseThrottle):
    """A bucket that holds one second's worth of requests, and refills evenly."""

    def allow_request(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, ApiToken):
            return True
        rate = limits().requests_per_second
        with _lock:
            now = monotonic()
            left, then = _buckets.get(request.auth.pk, (rate, now))
            left = min(rate, left + (now - then) * rate)
            allowed = left >= 1
            _buckets[request.auth.pk] = (left - 1 if allowed else left, now)
        return allowed

    def wait(self) -> float:
        return 1
