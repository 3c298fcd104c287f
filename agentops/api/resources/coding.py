from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from agentops.api.endpoints import Endpoint
from agentops.presenting.turn.downloads import coding_file
from turns.coding.artifacts import ARCHIVE, FILES, find_record


class Download(Endpoint):
    @extend_schema(
        operation_id="get_coding_file",
        summary="Download a file of a coding run",
        description=f"One of {', '.join(FILES)}, or {ARCHIVE} for all. 409 `erased` once erased.",
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: UUID, name: str) -> HttpResponse:
        return coding_file(find_record(id, self.user), name)
