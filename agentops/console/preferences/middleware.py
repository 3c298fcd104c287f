"""Serves the console in its reader's locality. The API and everything else stay neutral."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from asgiref.sync import iscoroutinefunction, sync_to_async
from django.http import FileResponse, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import patch_vary_headers
from django.utils.decorators import sync_and_async_middleware

from agentops.console.preferences.browser import locality_of_browser
from approvals.models import User
from approvals.people.locality import Locality

CONSOLE = "/admin/"

Handler = Callable[[HttpRequest], Any]


@sync_and_async_middleware
def localise(get_response: Handler) -> Handler:
    def serve(request: HttpRequest) -> Any:
        if not request.path_info.startswith(CONSOLE):
            return get_response(request)
        locality = _locality_of(request)
        with locality.applied():
            return _finished(get_response(request), locality)

    async def serve_async(request: HttpRequest) -> Any:
        if not request.path_info.startswith(CONSOLE):
            return await get_response(request)
        # Not `auser`, whose cache the views do not share: it would load the person twice.
        locality = await sync_to_async(_locality_of)(request)
        with locality.applied():
            return _finished(await get_response(request), locality)

    return serve_async if iscoroutinefunction(get_response) else serve


def _locality_of(request: HttpRequest) -> Locality:
    guessed = locality_of_browser(request)
    return guessed.overridden_by(request.user) if isinstance(request.user, User) else guessed


def _finished(response: HttpResponseBase, locality: Locality) -> HttpResponseBase:
    patch_vary_headers(response, ["Accept-Language", "Cookie"])
    response.headers.setdefault("Content-Language", locality.language)
    if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
        # A download is written after its view has returned. Between chunks nothing stays applied.
        within: Any = _within_async if response.is_async else _within
        response.streaming_content = within(response.streaming_content, locality)
    return response


def _within(chunks: Iterator[bytes], locality: Locality) -> Iterator[bytes]:
    while True:
        with locality.applied():
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk


async def _within_async(chunks: AsyncIterator[bytes], locality: Locality) -> AsyncIterator[bytes]:
    while True:
        with locality.applied():
            chunk = await anext(chunks, None)
        if chunk is None:
            return
        yield chunk
