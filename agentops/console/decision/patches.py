"""The whole patch behind a request whose preview may show only some of it."""

from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from agentops.console.decision.downloads import INERT
from agentops.console.screen import SignedInRequest, screen
from tools.base.errors import NotFound
from turns.actions.lookups import find_request
from turns.coding.git.previews import patch_of


@screen("GET")
def patch(request: SignedInRequest, key: UUID) -> HttpResponse:
    if (content := patch_of(find_request(key, request.user))) is None:
        raise NotFound(_("This request has no patch, or its workspace has been removed."))
    saved_as = {"Content-Disposition": content_disposition_header(True, "change.patch")}
    return HttpResponse(content, "application/octet-stream", headers=INERT | saved_as)
