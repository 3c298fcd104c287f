"""Having a worker read a waiting request's facts again.

The gate does so before every run. A recheck only spares the reviewer a decision that is already
stale.
"""

from uuid import UUID

from approvals.models import ApprovalRequest, RequestStatus, User
from approvals.requests.voting import TOO_LATE
from tools.base.errors import Conflict
from tools.declaration.registry import loaded_tools
from turns.actions.lookups import find_request, reread
from turns.engine.events import record
from turns.engine.locks import changing
from turns.engine.scheduling import wake
from turns.jobs.context import JobContext
from turns.jobs.queue import enqueue_job
from turns.models import Event


def recheck(request_id: UUID, *, actor: User) -> ApprovalRequest:
    """Anyone who may see the request may ask: it can only end an approval, never give one."""
    request = _recheck(find_request(request_id, actor), actor)
    if request.current_status != RequestStatus.PENDING:
        raise Conflict(TOO_LATE[request.current_status], code="not_pending")
    return request


def recheck_target(target: str) -> None:
    """For code that knows that it has just changed this target."""
    for request in ApprovalRequest.objects.pending().filter(target=target).select_related("link"):
        _recheck(request)


def recheck_after_deploy() -> None:
    if _with_changed_tool():
        enqueue_job("Check requests whose tool changed", f"{__name__}.recheck_changed_tools")


def recheck_changed_tools(job: JobContext) -> int:
    request_ids = _with_changed_tool()
    for done, request_id in enumerate(request_ids, start=1):
        _recheck(ApprovalRequest.objects.select_related("link").get(pk=request_id))
        job.progress(done, len(request_ids))
    return len(request_ids)


def _with_changed_tool() -> list[UUID]:
    requests = ApprovalRequest.objects.pending()
    for tool in loaded_tools.values():
        requests = requests.exclude(tool=tool.name, tool_version=tool.version)
    return list(requests.values_list("pk", flat=True))


def _recheck(request: ApprovalRequest, actor: User | None = None) -> ApprovalRequest:
    with changing(request.link.turn_id) as turn:
        request, item = reread(request)
        if request.current_status == RequestStatus.PENDING:
            record(turn, Event.RECHECK_REQUESTED, actor=actor, item=item, request=str(request.pk))
            wake(turn)
    return request
