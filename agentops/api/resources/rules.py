import json
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentops.api.endpoints import Endpoint, ListEndpoint, faults_within
from agentops.api.fields import Username
from agentops.api.parsing import Body, Object, Whole
from agentops.presenting.rules.listing import Inspector, Listed, Revision, find_rule, rules_for
from approvals.models import Role, Rule, RuleVersion, Scope, User
from approvals.people.accounts import require_role
from approvals.rules.changing import decide_proposal
from tools.base.errors import Invalid
from turns.actions.rules import Preview, Row, checked, preview, remove_rule, save_rule


class RuleDifferenceSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    before = serializers.CharField()
    after = serializers.CharField()


class RuleVersionSerializer(serializers.Serializer[Revision]):
    id = serializers.UUIDField(source="version.id")
    version = serializers.IntegerField(source="version.number")
    status = serializers.CharField(
        source="version.status", help_text="One of proposed, adopted and declined."
    )
    rule = serializers.SerializerMethodField(help_text="As it is written. Null: its removal.")
    differences = RuleDifferenceSerializer(many=True, help_text="From what was then in force.")
    author = Username(source="version.author", allow_null=True, help_text="Null for a file.")
    decided_by = Username(source="version.decided_by", allow_null=True)
    created_at = serializers.DateTimeField(source="version.created_at")

    def get_rule(self, revision: Revision) -> dict[str, Any] | None:
        return _written(revision.version)


class RuleSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="rule.pk")
    url = serializers.SerializerMethodField(help_text="The path of its console page.")
    name = serializers.CharField(source="rule.name")
    file = serializers.CharField(
        source="rule.source", help_text="If it has one, it is read-only here."
    )
    version = serializers.SerializerMethodField(help_text="The one in force, or 0 for none.")
    rule = serializers.SerializerMethodField(help_text="What is in force.")
    sentence = serializers.CharField(
        source="words", help_text="What is in force, or else proposed."
    )
    warnings = serializers.ListField(child=serializers.CharField())
    proposal = RuleVersionSerializer(allow_null=True, help_text="It waits for a second admin.")

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector()

    def to_representation(self, instance: Rule) -> dict[str, Any]:
        return super().to_representation(Listed(instance, self.inspector))

    def get_url(self, listed: Listed) -> str:
        return reverse("admin:rule", args=[listed.rule.pk])

    def get_version(self, listed: Listed) -> int:
        return listed.current.number if listed.current else 0

    def get_rule(self, listed: Listed) -> dict[str, Any] | None:
        return _written(listed.current) if listed.current else None


class RuleDetailSerializer(RuleSerializer):
    versions = RuleVersionSerializer(source="history", many=True, help_text="Newest first.")


class ShiftSerializer(serializers.Serializer[Any]):
    before = serializers.CharField()
    after = serializers.CharField()
    count = serializers.IntegerField()


class ShiftedCallSerializer(serializers.Serializer[Row]):
    turn = serializers.UUIDField(source="item.turn_id")
    item = serializers.UUIDField(source="item.pk")
    summary = serializers.CharField(source="item")
    before = serializers.CharField()
    after = serializers.CharField()


class PreviewSerializer(serializers.Serializer[Preview]):
    needs_second_admin = serializers.BooleanField()
    judged = serializers.IntegerField(help_text="How many recent calls were judged.")
    changes = serializers.SerializerMethodField()
    calls = ShiftedCallSerializer(source="rows", many=True, help_text="Those of your own teams.")

    @extend_schema_field(ShiftSerializer(many=True))
    def get_changes(self, tried: Preview) -> list[dict[str, object]]:
        return [
            {"before": before, "after": after, "count": count}
            for (before, after), count in tried.changes.items()
        ]


class RuleRemoval(Body):
    seen_version = Whole(
        required=False, help_text="The `version` that you read. It is refused if that has changed."
    )


class RuleWriting(RuleRemoval):
    rule = Object(help_text="With the keys of a [[rules]] table in agentops.toml.")


class RuleTrial(Body):
    rule = Object(required=False, help_text="A rule that you might save.")
    remove = Whole(required=False, help_text="Or the id of one that you might remove.")


@extend_schema_view(
    get=extend_schema(operation_id="list_rules", summary="List the rules by name, ended ones too")
)
class RuleList(ListEndpoint):
    post_scope = Scope.ADMIN

    queryset = Rule.objects.none()
    serializer_class = RuleSerializer

    def get_queryset(self) -> QuerySet[Rule]:
        return rules_for(self.user)

    @extend_schema(
        operation_id="save_rule",
        summary="Save a rule, or a new version of the one with its name",
        description="A change that loosens becomes the rule's `proposal`, if another admin exists.",
        request=RuleWriting,
        responses={200: RuleDetailSerializer},
    )
    def post(self, request: Request) -> Response:
        require_role(self.user, Role.ADMIN, to="change rules")
        body = self.read(RuleWriting)
        with faults_within("rule"):
            saved = save_rule(body["rule"], actor=self.user, seen_version=body.get("seen_version"))
        return _answer(saved.rule_id, self.user)


class RuleDetail(Endpoint):
    @extend_schema(operation_id="get_rule", summary="Read a rule", responses=RuleDetailSerializer)
    def get(self, request: Request, id: int) -> Response:
        return _answer(id, self.user)


class TryRule(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="preview_rule",
        summary="See what a change would have done to recent calls",
        request=RuleTrial,
        responses=PreviewSerializer,
    )
    def post(self, request: Request) -> Response:
        require_role(self.user, Role.ADMIN, to="try a rule")
        if len(body := self.read(RuleTrial)) != 1:
            raise Invalid("Give either rule or remove.")
        with faults_within("rule"):
            spec = checked(body["rule"]) if "rule" in body else None
        name = spec.name if spec else find_rule(body["remove"], self.user).name
        return Response(PreviewSerializer(preview(name, spec, actor=self.user)).data)


class RemoveRule(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="remove_rule",
        summary="Remove a rule, or propose that",
        request=RuleRemoval,
        responses=RuleDetailSerializer,
    )
    def post(self, request: Request, id: int) -> Response:
        remove_rule(find_rule(id, self.user).name, actor=self.user, **self.read(RuleRemoval))
        return _answer(id, self.user)


class Confirm(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="confirm_rule",
        summary="Put another admin's proposal in force",
        request=None,
        responses=RuleDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return _answer(decide_proposal(id, actor=self.user, adopt=True).rule_id, self.user)


class Decline(Endpoint):
    post_scope = Scope.ADMIN

    @extend_schema(
        operation_id="decline_rule",
        summary="Decline a proposal, or withdraw your own",
        request=None,
        responses=RuleDetailSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        self.read(Body)
        return _answer(decide_proposal(id, actor=self.user, adopt=False).rule_id, self.user)


def _written(version: RuleVersion) -> dict[str, Any] | None:
    return dict(json.loads(spec.text)) if (spec := version.spec) else None


def _answer(key: int, user: User) -> Response:
    return Response(RuleDetailSerializer(find_rule(key, user)).data)


urlpatterns = [
    path("rules", RuleList.as_view()),
    path("rules/preview", TryRule.as_view()),
    path("rules/<int:id>", RuleDetail.as_view()),
    path("rules/<int:id>/remove", RemoveRule.as_view()),
    path("rules/proposals/<uuid:id>/confirm", Confirm.as_view()),
    path("rules/proposals/<uuid:id>/decline", Decline.as_view()),
]
