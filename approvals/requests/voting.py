from approvals.models import ApprovalDecision, ApprovalRequest, RequestStatus, User, Verdict
from approvals.requests.eligibility import refusal
from approvals.requests.grants import issue_grant
from tools.base.errors import Conflict

CLOSES_AS = {
    Verdict.APPROVE: RequestStatus.APPROVED,
    Verdict.REJECT: RequestStatus.REJECTED,
    Verdict.EDIT: RequestStatus.SUPERSEDED,
}
TOO_LATE = {
    RequestStatus.APPROVED: "This was already approved.",
    RequestStatus.REJECTED: "This was already rejected.",
    RequestStatus.EXPIRED: "This expired. It must be asked for again.",
    RequestStatus.STALE: "This changed after you opened it. Review it again.",
    RequestStatus.SUPERSEDED: "This was edited after you opened it. Review the new request.",
    RequestStatus.WITHDRAWN: "This was withdrawn, and needs no decision.",
}


def check_vote(request: ApprovalRequest, reviewer: User, verdict: Verdict, seen_hash: str) -> None:
    if refused := refusal(request, reviewer, verdict):
        raise refused
    if request.current_status != RequestStatus.PENDING:
        raise Conflict(TOO_LATE[request.current_status], code="not_pending")
    if seen_hash != request.action_hash:
        message = "That hash is not this request's action. Review it again."
        raise Conflict(message, code="hash_mismatch")


def vote(
    request: ApprovalRequest,
    *,
    reviewer: User,
    verdict: Verdict,
    seen_hash: str,
    reason: str = "",
    stops_turn: bool = False,
) -> ApprovalDecision:
    check_vote(request, reviewer, verdict, seen_hash)
    decision = request.decisions.create(
        reviewer=reviewer,
        verdict=verdict,
        seen_hash=seen_hash,
        reason=reason,
        stops_turn=stops_turn,
    )
    request.close(CLOSES_AS[verdict])
    if verdict == Verdict.APPROVE:
        issue_grant(request)
    return decision
