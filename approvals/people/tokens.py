import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import ApiToken, Change, Role, Scope, User
from approvals.people.accounts import require_role
from approvals.people.programs import is_program
from tools.base import clock
from tools.base.errors import Forbidden, Invalid, NotFound, suggestion
from tools.base.text import visible

PREFIX = "aoc_"
USUAL_DAYS = 90
"""How long a token lasts, unless whoever issues it says otherwise."""
SERVICE_SCOPES = (Scope.READ, Scope.SUBMIT)
PERSONAL_SCOPES = tuple(each for each in Scope if each != Scope.ON_BEHALF_OF)
"""All that the user can do in person."""


@transaction.atomic
def issue_token(
    user: User,
    *,
    name: str,
    scopes: Iterable[str] = SERVICE_SCOPES,
    expires_at: datetime | None = None,
    actor: User | None = None,
) -> str:
    """Return the new token, which cannot be shown again. Its user's roles still bound it."""
    wanted = _checked(scopes)
    if is_program(user):  # What it submitted with one would not be labelled untrusted.
        raise Forbidden(_("The account of a webhook or a schedule cannot have a token."))
    if actor and (actor != user or Scope.ON_BEHALF_OF in wanted):
        require_role(actor, Role.ADMIN, to=_("issue a token that acts for other people"))
    if actor and actor != user and (user.is_superuser or wanted & {Scope.DECIDE, Scope.ADMIN}):
        raise Forbidden(_("Only that person can make a token that decides or administers as them."))
    if expires_at and expires_at <= clock.now():
        raise Invalid.field("expires_at", _("Give a time in the future."))
    secret = PREFIX + secrets.token_urlsafe(32)
    token = user.tokens.create(
        name=name,
        digest=_digest(secret),
        hint=secret[: len(PREFIX) + 4],
        scopes=sorted(wanted),
        expires_at=expires_at,
    )
    _record(Change.TOKEN_ISSUED, token, actor)
    return secret


def usable_tokens() -> QuerySet[ApiToken]:
    in_time = Q(expires_at=None) | Q(expires_at__gt=clock.now())
    return ApiToken.objects.filter(in_time, revoked_at=None, user__is_active=True)


def find_token(secret: str) -> ApiToken | None:
    return usable_tokens().select_related("user").filter(digest=_digest(secret)).first()


def require_scope(token: ApiToken, scope: Scope) -> None:
    if scope not in token.scopes:
        raise Forbidden(
            _("This token lacks the scope '%(scope)s'.") % {"scope": scope}, code="missing_scope"
        )


@transaction.atomic
def revoke_token(token_id: UUID, *, by: User) -> None:
    tokens = ApiToken.objects.all() if by.has_role(Role.ADMIN) else by.tokens.all()
    if not tokens.filter(pk=token_id, revoked_at=None).update(revoked_at=clock.now()):
        raise NotFound(_("There is no such token, or it was already revoked."))
    _record(Change.TOKEN_REVOKED, tokens.get(pk=token_id), by)


def _checked(scopes: Iterable[str]) -> set[str]:
    wanted = set(map(str, scopes))
    for unknown in sorted(wanted - set(Scope.values)):
        message = _("There is no scope '%(name)s'.") % {"name": visible(unknown[:40])}
        raise Invalid.field("scopes", message + suggestion(unknown, Scope.values))
    if not wanted:
        raise Invalid.field("scopes", _("Choose at least one scope."))
    return wanted


def _record(change: Change, token: ApiToken, actor: User | None) -> None:
    detail = {"name": token.name, "scopes": token.scopes, "expires_at": token.expires_at}
    record_change(change, token.user.username, actor=actor, token=token.pk, **detail)


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
