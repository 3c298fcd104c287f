from typing import cast
from uuid import UUID

from django.db.models import QuerySet
from django_filters.rest_framework import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint
from agentops.api.fields import Username
from agentops.api.parsing import Body, Text
from agentops.api.resources.me import oneself_or
from approvals.models import ApiToken, Role, Scope
from approvals.people.tokens import (
    SERVICE_SCOPES,
    USUAL_DAYS,
    find_token,
    issue_token,
    revoke_token,
)
from tools.base import clock
from tools.base.errors import Forbidden, Invalid
from tools.base.limits import DAY


class TokenSerializer(serializers.Serializer[ApiToken]):
    id = serializers.UUIDField()
    user = Username()
    name = serializers.CharField()
    hint = serializers.CharField(help_text="Its first characters.")
    scopes = serializers.ListField(child=serializers.CharField())
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)
    revoked_at = serializers.DateTimeField(allow_null=True)


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.SerializerMethodField(help_text="It is shown only in this answer.")

    def get_token(self, token: ApiToken) -> str:
        return str(self.context["secret"])


class TokenFilters(FilterSet):  # type: ignore[misc]
    user = CharFilter("user__username")


class Issuing(Body):
    name = Text(max_length=100)
    user = Text(required=False, help_text="A username, for admins. By default, yourself.")
    scopes = serializers.ListField(
        child=Text(), default=[each.value for each in SERVICE_SCOPES], max_length=20
    )
    expires_at = serializers.DateTimeField(
        required=False, allow_null=True, help_text=f"By default in {USUAL_DAYS} days. Null: never."
    )


@extend_schema_view(
    get=extend_schema(
        operation_id="list_tokens", summary="List your tokens, or as an admin all, newest first"
    )
)
class TokenList(ListEndpoint):
    post_scope = Scope.ADMIN

    queryset = ApiToken.objects.none()
    serializer_class = TokenSerializer
    filterset_class = TokenFilters

    def get_queryset(self) -> QuerySet[ApiToken]:
        tokens = ApiToken.objects.select_related("user").order_by("-created_at", "-id")
        return tokens if self.user.has_role(Role.ADMIN) else tokens.filter(user=self.user)

    @extend_schema(
        operation_id="issue_token",
        summary="Issue a token",
        description="It can have no scope that the calling token lacks, and cannot outlive it.",
        request=Issuing,
        responses={201: IssuedTokenSerializer},
    )
    def post(self, request: Request) -> Response:
        body, parent = self.read(Issuing), cast(ApiToken, request.auth)
        holder = oneself_or(body.get("user"), self.user)
        if not holder.is_active:
            raise Invalid.field("user", "That account is turned off.")
        if beyond := sorted({*body["scopes"]} & {*Scope.values} - {*parent.scopes}):
            message = f"This token lacks the scope '{beyond[0]}', so it cannot pass it on."
            raise Forbidden(message, code="missing_scope")
        usual = clock.after(USUAL_DAYS * DAY)
        expires_at = body.get("expires_at", min(usual, parent.expires_at or usual))
        if parent.expires_at and not (expires_at and expires_at <= parent.expires_at):
            raise Invalid.field("expires_at", "It cannot outlive the token that issues it.")
        secret = issue_token(
            holder, name=body["name"], scopes=body["scopes"], expires_at=expires_at, actor=self.user
        )
        if (token := find_token(secret)) is None:
            raise Invalid.field("expires_at", "Give a time further in the future.")
        return Response(IssuedTokenSerializer(token, context={"secret": secret}).data, status=201)


class Revoke(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="revoke_token",
        summary="Revoke a token",
        request=None,
        responses=TokenSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        revoke_token(id, by=self.user)
        return Response(TokenSerializer(ApiToken.objects.get(pk=id)).data)
