"""Work cards and a coding run's files, as downloads."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse

from agentops.presenting.downloads import CSV, TEXT, download, stamped, streamed_download
from turns.coding.artifacts import ARCHIVE, content_of
from turns.coding.record import Record
from turns.models import AgentTurn
from turns.reports.card_csv import as_csv


def card_file(request: HttpRequest, turn: AgentTurn) -> StreamingHttpResponse:
    rows = as_csv(AgentTurn.objects.filter(pk=turn.pk))
    return streamed_download(request, rows, f"work-card-{turn.reference}.csv", CSV)


def cards_file(request: HttpRequest, turns: QuerySet[AgentTurn]) -> StreamingHttpResponse:
    return streamed_download(request, as_csv(turns), stamped("work-cards", ".csv"), CSV)


def coding_file(record: Record, name: str) -> HttpResponse:
    content = content_of(record, name)
    if name == ARCHIVE:
        return download(content, f"coding-{record.turn.reference}.zip", "application/zip")
    return download(content, name, TEXT)
