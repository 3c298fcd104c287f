from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from agentops.api.endpoints import Endpoint
from agentops.presenting.downloads import (
    download,
)
from tools.base.errors import NotFound
from turns.models import AgentTurn, Artifact


class Download(Endpoint):
    @extend_schema(
        operation_id="get_artifact",
        summary="Download an artifact",
        description="409 `artifact_expired` or `erased` if its content is no longer kept. "
        "503 `store_unavailable` while the artifact store is down.",
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: UUID) -> HttpResponse:
        turns = AgentTurn.objects.visible_to(self.user)
        artifact = Artifact.objects.filter(pk=id, turn__in=turns).first()
        if artifact is None:
            raise NotFound("There is no such artifact, or you may not see it.")
        artifact.require_kept()
        return download(artifact.read(), artifact.name, artifact.media_type)
