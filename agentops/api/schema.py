"""What the OpenAPI schema says about every route."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers

from agentops.api.problems import MEDIA_TYPE


class FaultSerializer(serializers.Serializer[None]):
    field = serializers.CharField(help_text="Its place, as in `input.lines.0.amount`.")
    message = serializers.CharField()


class ProblemSerializer(serializers.Serializer[None]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable, for programs.")
    detail = serializers.CharField(help_text="For people. Its wording may change.")
    errors = FaultSerializer(many=True)  # type: ignore[assignment]


class EndpointSchema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            problem = self.resolve_serializer(ProblemSerializer(), "response").ref
            operation["responses"]["default"] = {
                "description": "An RFC 9457 problem.",
                "content": {MEDIA_TYPE: {"schema": problem}},
            }
        return operation


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "agentops.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
