"""The bytes behind a request: its files, its patch, and the pictures of its preview."""

import hashlib
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.downloads import (
    INERT,
    download,
)
from approvals.requests.visibility import visible_requests
from tools.base.errors import Conflict, NotFound
from tools.base.text import storable
from tools.declaration.files import File
from turns.actions.lookups import find_request
from turns.coding.git.previews import patch_of
from turns.engine.events import digest
from turns.models import AgentTurn, Artifact, ArtifactRole

MOST_TRIED = 200


@screen("GET")
def picture(request: SignedInRequest, key: UUID, picture_key: UUID) -> HttpResponse:
    asked = find_request(key, request.user)
    parts = asked.preview.parts if hasattr(asked, "preview") else []
    for page in (page for part in parts for page in part.get("pages", [])):
        if page["picture"] == str(picture_key) and (
            found := Artifact.objects.filter(pk=picture_key).first()
        ):
            return HttpResponse(_content(found, page["sha256"]), "image/png", headers=INERT)
    raise NotFound(_("This request has no such picture."))


@screen("GET")
def file(request: SignedInRequest, sha256: str) -> HttpResponse:
    """A reviewer gets a file that their request names, even if another turn brought it."""
    sha256 = storable(sha256)
    naming = visible_requests(request.user).filter(
        scope=OuterRef("turn__session"), arguments_text__contains=f'"sha256":"{sha256}"'
    )
    files = Artifact.objects.filter(
        Q(turn__in=AgentTurn.objects.visible_to(request.user)) | Q(Exists(naming)),
        role=ArtifactRole.FILE,
    )
    if name := storable(request.GET.get("name", "")):
        files = files.filter(name=name)
    if (found := files.filter(sha256=sha256).first() or _expired(files, sha256)) is None:
        raise NotFound(_("There is no such file, or you may not see it."))
    return download(_content(found, sha256), found.name)


@screen("GET")
def patch(request: SignedInRequest, key: UUID) -> HttpResponse:
    """All of it, where the preview may show some. It is exact, as this is what would be pushed."""
    if (content := patch_of(find_request(key, request.user))) is None:
        raise NotFound(_("This request has no patch, or its workspace has been removed."))
    return download(content, "change.patch")


def _expired(files: QuerySet[Artifact], sha256: str) -> Artifact | None:
    """It has lost its hash, but its salted digest still tells which file it was."""
    gone = files.filter(expired_at__isnull=False, turn__session__erased_at=None)
    for each in gone.select_related("turn__session").order_by("-created_at")[:MOST_TRIED]:
        file = File.model_construct(
            name=each.name, media_type=each.media_type, size=each.size, sha256=sha256
        )
        if digest(each.turn, file.model_dump_json()) == each.digest:
            return each
    return None


def _content(artifact: Artifact, sha256: str) -> bytes:
    artifact.require_kept()
    content = artifact.read()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise Conflict(_("The stored file no longer matches its digest. Tell an operator."))
    return content
