"""What a run of the coding agent adds to its turn's page."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.turn.downloads import coding_file
from turns.coding.artifacts import ARCHIVE, FILES, find_record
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


@screen("GET")
def file(request: SignedInRequest, key: UUID, name: str) -> HttpResponse:
    return coding_file(find_record(key, request.user), name)
