from uuid import UUID

from approvals.models import ApprovalRequest, User, Verdict
from approvals.requests.voting import vote
from turns.actions.lookups import find_request, reread
from turns.engine.events import record
from turns.engine.locks import changing
from turns.engine.scheduling import wake
from turns.models import Event


def approve(request_id: UUID, *, reviewer: User, seen_hash: str) -> ApprovalRequest:
    request = find_request(request_id, reviewer)
    with changing(request.link.turn_id) as turn:
        request, item = reread(request)
        vote(request, reviewer=reviewer, verdict=Verdict.APPROVE, seen_hash=seen_hash)
        record(
            turn,
            Event.APPROVAL_GIVEN,
            actor=reviewer,
            item=item,
            request=str(request.pk),
            action_hash=seen_hash,
        )
        wake(turn)
    return request
