from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Invalid


class UserSerializer(serializers.Serializer[User]):
    username = serializers.CharField()
    name = serializers.CharField(source="get_full_name")
    email = serializers.CharField()
    roles = serializers.SerializerMethodField()
    groups = serializers.SerializerMethodField()
    scopes = serializers.SerializerMethodField(help_text="Of the token that asks.")

    def get_scopes(self, user: User) -> list[str]:
        return list(self.context["token"].scopes)

    def get_roles(self, user: User) -> list[str]:
        return sorted(user.roles)

    def get_groups(self, user: User) -> list[str]:
        return sorted(user.groups.values_list("name", flat=True))


class Me(Endpoint):
    @extend_schema(
        operation_id="get_me", summary="Read whose token this is", responses=UserSerializer
    )
    def get(self, request: Request) -> Response:
        return Response(UserSerializer(self.user, context={"token": request.auth}).data)


def oneself_or(username: str | None, caller: User) -> User:
    """Whom a body's `user` names. Only an admin learns whether someone else exists."""
    if username in (None, caller.username):
        return caller
    require_role(caller, Role.ADMIN, to="do this for someone else")
    if (user := User.objects.filter(username=username).first()) is None:
        raise Invalid.field("user", "There is no such user.")
    return user
