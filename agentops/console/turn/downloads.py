"""The files of a turn's page and of the turn list."""

from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn_list.filters import TurnFilters, listed_turns
from agentops.presenting.downloads import download
from agentops.presenting.turn.downloads import card_file, cards_file
from tools.base.errors import Invalid
from turns.actions.lookups import find_turn


@screen("GET")
def card(request: SignedInRequest, key: UUID) -> StreamingHttpResponse:
    return card_file(request, find_turn(key, request.user))


@screen("GET")
def cards(request: SignedInRequest) -> StreamingHttpResponse:
    filters = TurnFilters(request.GET, request.user)
    if not filters.is_valid():  # An empty file would pass for "no such turns".
        raise Invalid(_("A filter is not valid. Correct it in the list, and download again."))
    return cards_file(request, filters.narrow(listed_turns(request.user), request.user))


@screen("GET")
def artifact(request: SignedInRequest, key: UUID, artifact_key: UUID) -> HttpResponse:
    found = get_object_or_404(find_turn(key, request.user).artifacts, pk=artifact_key)
    found.require_kept()
    return download(found.read(), found.name, found.media_type)
