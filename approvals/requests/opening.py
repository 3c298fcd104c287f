from collections.abc import Collection
from dataclasses import asdict, dataclass
from uuid import UUID

from django.contrib.auth.models import Group

from approvals.models import ApprovalGrant, ApprovalRequest, ApprovalStage, RequestStatus, User
from approvals.models.request import CoRequester
from approvals.requests.action import Action
from approvals.requests.grants import issue_grant
from approvals.requests.ownership import fitting_owner, set_owner
from approvals.rules.judging import Compiled
from approvals.rules.terms import Terms
from tools.base import clock


@dataclass(frozen=True)
class Origin:
    """Where a request comes from."""

    subject: UUID
    scope: UUID
    requester_id: int
    proxy_id: int | None = None
    co_requester_ids: Collection[int] = ()
    """Others whose words may have brought it about."""
    team_id: int | None = None
    replaces: ApprovalRequest | None = None


def open_request(
    action: Action, origin: Origin, terms: Terms, *, cause: str = "", editor: User | None = None
) -> ApprovalRequest:
    """Ask for a decision. An edit stays its editor's through every request that follows it."""
    request = _frozen(action, origin, terms)
    request.cause = cause
    request.editor = editor or (origin.replaces.editor if origin.replaces else None)
    request.remind_at = clock.after(terms.remind_seconds) if terms.remind_seconds else None
    _store(request, origin)
    ApprovalStage.objects.bulk_create(
        ApprovalStage(
            request=request,
            track=number,
            position=position,
            rule=track.rule,
            group=_group(group),
            quorum=quorum,
            escalates_to=_group(track.escalate_to),
            escalate_seconds=track.escalate_seconds,
            opened_at=None if position else request.created_at,
        )
        for number, track in enumerate(terms.tracks)
        for position, (group, quorum) in enumerate(track.stages)
    )
    set_owner(request, fitting_owner(request))
    return request


def allow(action: Action, origin: Origin, rule: Compiled) -> ApprovalGrant:
    """A rule's grant is bound to the exact action too, so it has a request, put to nobody."""
    terms = Terms(
        expires_seconds=Terms.of().expires_seconds, rules=((rule.spec.name, rule.version),)
    )
    request = _frozen(action, origin, terms)
    request.status, request.closed_at = RequestStatus.APPROVED, request.created_at
    _store(request, origin)
    return issue_grant(request, rule=rule.spec.name)


def _frozen(action: Action, origin: Origin, terms: Terms) -> ApprovalRequest:
    return ApprovalRequest(
        subject=origin.subject,
        scope=origin.scope,
        requester_id=origin.requester_id,
        team_id=origin.team_id,
        replaces=origin.replaces,
        tool=action.tool,
        tool_version=action.tool_version,
        mode=action.mode,
        arguments_text=action.arguments_text,
        facts_text=action.facts_text,
        action_hash=action.hash,
        irreversible=action.irreversible,
        terms_text=terms.model_dump_json(exclude_defaults=True),
        requester_may_approve=terms.requester_may_approve,
        expires_at=clock.after(terms.expires_seconds),
        **asdict(action.wording),
    )


def _store(request: ApprovalRequest, origin: Origin) -> None:
    request.save(force_insert=True)
    CoRequester.objects.bulk_create(
        CoRequester(request=request, user_id=each, is_proxy=each == origin.proxy_id)
        for each in {origin.proxy_id, *origin.co_requester_ids}
        if each not in (None, origin.requester_id)
    )


def _group(name: str) -> Group | None:
    return Group.objects.get_or_create(name=name)[0] if name else None
