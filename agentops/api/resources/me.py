from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint
from approvals.models import User


class UserSerializer(serializers.Serializer[User]):
    username = serializers.CharField()
    name = serializers.CharField(source="get_full_name")
    roles = serializers.SerializerMethodField()
    groups = serializers.SerializerMethodField()

    def get_roles(self, user: User) -> list[str]:
        return sorted(user.roles)

    def get_groups(self, user: User) -> list[str]:
        return sorted(user.groups.values_list("name", flat=True))


class Me(Endpoint):
    @extend_schema(
        operation_id="get_me", summary="Read whose token this is", responses=UserSerializer
    )
    def get(self, request: Request) -> Response:
        return Response(UserSerializer(self.user).data)
