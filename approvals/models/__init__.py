from approvals.models.decision import ApprovalDecision, Verdict
from approvals.models.grant import ApprovalGrant
from approvals.models.request import ApprovalRequest, Cause, RequestStatus
from approvals.models.token import ApiToken
from approvals.models.user import Role, User, UserRole

__all__ = [
    "ApiToken",
    "ApprovalDecision",
    "ApprovalGrant",
    "ApprovalRequest",
    "Cause",
    "RequestStatus",
    "Role",
    "User",
    "UserRole",
    "Verdict",
]
