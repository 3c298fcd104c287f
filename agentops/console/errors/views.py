from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from tools.base.errors import Conflict, Forbidden, NotFound, Refused

TITLES = {
    400: "We could not read that request",
    403: "You cannot do that",
    404: "There is nothing here",
    409: "That can no longer be done",
    500: "Something went wrong on our side",
}


def status_of(refusal: Refused) -> int:
    statuses = {Forbidden: 403, NotFound: 404, Conflict: 409}
    return next((status for kind, status in statuses.items() if isinstance(refusal, kind)), 400)


def refusal_page(request: HttpRequest, refusal: Refused) -> HttpResponse:
    return _page(request, status_of(refusal), str(refusal))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    explanations: dict[type[Exception], str] = {
        DisallowedHost: (
            "The console does not answer to this host name. Add it to allowed_hosts in the "
            "[web] table of agentops.toml."
        ),
        RequestDataTooBig: (
            f"It is larger than {settings.LIMITS.request_bytes:,} bytes (limits.request_bytes)."
        ),
        TooManyFieldsSent: f"It has more than {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields.",
    }
    return _page(None, 400, explanations.get(type(exception), "Go back, reload and try again."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 403, "Your roles do not allow it. An admin can change them.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "The form is out of date, or came from another site, so nothing was changed. Go back, "
        "reload and try again. Behind a proxy, set public_url in the [web] table of agentops.toml."
    )
    return _page(None, 403, message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 404, "Check the address, or start from the home page.")


def server_error(request: HttpRequest) -> HttpResponse:
    message = "The cause is in the server's log. Check what was saved before you try again."
    return _page(None, 500, message)


def _page(request: HttpRequest | None, status: int, message: str) -> HttpResponse:
    """Without a request the page has no navigation, and so needs no session or database."""
    context = {"title": TITLES[status], "status": status, "message": message}
    return render(request, "console/error.html", context, status=status)
