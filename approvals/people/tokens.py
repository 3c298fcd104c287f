import hashlib
import secrets
from uuid import UUID

from approvals.models import ApiToken, Role, User
from tools.base import clock
from tools.base.errors import NotFound

PREFIX = "aoc_"


def issue_token(user: User, *, name: str) -> str:
    """Return a new token that can do all that the user can. It cannot be shown again."""
    secret = PREFIX + secrets.token_urlsafe(32)
    user.tokens.create(name=name, digest=_digest(secret), hint=secret[: len(PREFIX) + 4])
    return secret


def find_token(secret: str) -> ApiToken | None:
    usable = ApiToken.objects.filter(revoked_at=None, user__is_active=True)
    return usable.select_related("user").filter(digest=_digest(secret)).first()


def revoke_token(token_id: UUID, *, by: User) -> None:
    tokens = ApiToken.objects.all() if by.has_role(Role.ADMIN) else by.tokens.all()
    if not tokens.filter(pk=token_id, revoked_at=None).update(revoked_at=clock.now()):
        raise NotFound("There is no such token, or it was already revoked.")


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
