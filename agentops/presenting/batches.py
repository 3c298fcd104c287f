"""The files of a batch, for the console and the API."""

from pathlib import PurePosixPath
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse

from agentops.presenting.downloads import CSV, streamed_download
from approvals.models import User
from turns.batches.drafts import form_for
from turns.batches.lookups import find_batch
from turns.batches.results import results_file, template_file


def template(request: HttpRequest, user: User, agent_name: str) -> StreamingHttpResponse:
    chunks = template_file(form_for(agent_name, user))
    return streamed_download(request, chunks, f"{agent_name}-template.csv", CSV)


def results(request: HttpRequest, user: User, batch_id: UUID) -> StreamingHttpResponse:
    batch = find_batch(batch_id, user)
    name = f"{PurePosixPath(batch.file_name).stem.removesuffix('-results')}-results.csv"
    return streamed_download(request, results_file(batch), name, CSV)
