"""Each group, with what being in it means."""

from collections import defaultdict
from contextlib import suppress

from django.contrib.auth.models import Group
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from approvals.models import Role, RuleVersion, User
from approvals.people.accounts import require_role
from turns.models import Agent


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("manage people"))
    agents = Agent.objects.visible_to(request.user).exclude(current_version=None)
    groups = Group.objects.order_by("name").prefetch_related(
        Prefetch("user_set", User.objects.filter(is_active=True), to_attr="members"),
        Prefetch("agents", agents, to_attr="own_agents"),
    )
    page, rules = page_of(groups, request), _rules_by_group()
    context = {
        "title": _("People"),
        "page": page,
        "groups": [(group, rules[group.name]) for group in page.rows],
        "own": set(request.user.groups.values_list("name", flat=True)),
    }
    return render(request, "console/people/groups.html", context)


def _rules_by_group() -> dict[str, list[str]]:
    named = defaultdict(list)
    in_force = RuleVersion.objects.filter(
        pk__in=RuleVersion.objects.values("rule__current_version")
    )
    for version in in_force.select_related("rule").order_by("rule__name"):
        with suppress(ValidationError):  # The rules' own page reports an unreadable one.
            for group in spec.groups if (spec := version.spec) else ():
                named[group].append(version.rule.name)
    return named
