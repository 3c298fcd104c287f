from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from approvals.models import ApiToken, User
from approvals.people.tokens import find_token


def bearer_secret(authorization: str) -> str:
    """The token in an Authorization header. Empty if the header has another scheme."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


class BearerAuthentication(BaseAuthentication):
    """The only way in. As no cookie counts, no other site can make a browser call the API."""

    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        secret = bearer_secret(request.headers.get("Authorization", ""))
        if not secret:
            return None
        token = find_token(secret)
        if token is None:
            raise AuthenticationFailed
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return 'Bearer realm="agentops"'
