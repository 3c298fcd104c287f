from dataclasses import asdict
from uuid import UUID

from django.conf import settings

from approvals.models import ApprovalRequest, User
from approvals.requests.action import Action
from tools.base import clock


def open_request(
    action: Action,
    *,
    subject: UUID,
    scope: UUID,
    requester: User,
    replaces: ApprovalRequest | None = None,
    cause: str = "",
    editor: User | None = None,
) -> ApprovalRequest:
    """Ask for a decision. An edit stays its editor's through every request that follows it."""
    return ApprovalRequest.objects.create(
        subject=subject,
        scope=scope,
        tool=action.tool,
        tool_version=action.tool_version,
        mode=action.mode,
        arguments_text=action.arguments_text,
        facts_text=action.facts_text,
        action_hash=action.hash,
        irreversible=action.irreversible,
        requester=requester,
        editor=editor or (replaces.editor if replaces else None),
        replaces=replaces,
        cause=cause,
        expires_at=clock.after(settings.APPROVALS.expires_seconds),
        **asdict(action.wording),
    )
