"""What a run of the coding agent adds to its turn's page."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agentops.console.policy import SANDBOX
from agentops.console.screen import SignedInRequest, screen
from turns.coding.artifacts import ARCHIVE, FILES, content_of, find_record
from turns.coding.record import Record, is_coding
from turns.models import AgentPlanItem, AgentTurn


def coding_of(turn: AgentTurn, items: list[AgentPlanItem]) -> dict[str, Any]:
    if not is_coding(turn) or turn.session.erased_at:
        return {}
    record = Record(turn, items)
    address = str(record.result_of("git_open_pull_request").get("url", ""))
    return {
        "coding": record,
        "coding_files": list(FILES),
        "coding_archive": ARCHIVE,
        "pull_request": address if address.startswith(("https://", "http://")) else "",
    }


def coding_file(record: Record, name: str) -> HttpResponse:
    content, is_archive = content_of(record, name), name == ARCHIVE
    saved_as = f"coding-{record.turn.reference}.zip" if is_archive else name
    headers = {
        "Content-Disposition": content_disposition_header(True, saved_as),
        "Content-Security-Policy": SANDBOX,
    }
    media_type = "application/zip" if is_archive else "text/plain; charset=utf-8"
    return HttpResponse(content, media_type, headers=headers)


@screen("GET")
def download(request: SignedInRequest, key: UUID, name: str) -> HttpResponse:
    return coding_file(find_record(key, request.user), name)
