from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import Group
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.errors.views import status_of
from agentops.console.rules.form import RuleForm
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from agentops.presenting.rules.listing import Inspector, Listed, find_rule, rules_for
from agentops.presenting.rules.wording import OPERATORS, differences, in_words, parts_of
from approvals.models import Role, Rule, RuleVersion, VersionStatus
from approvals.people.accounts import require_role
from approvals.rules.changing import decide_proposal
from approvals.rules.spec import RuleSpec
from tools.base.errors import Conflict, Invalid
from tools.declaration.registry import loaded_tools
from turns.actions.rules import checked, preview, remove_rule, save_rule
from turns.models import Agent, AgentTurn

SUBJECTS = {
    "argument": gettext_lazy("Argument"),
    "fact": gettext_lazy("Fact"),
    "total": gettext_lazy("Running total"),
    "group": gettext_lazy("Requester's group"),
    "label": gettext_lazy("Session label"),
    "mode": gettext_lazy("Tool's mode"),
}
MOST_EXAMPLES = 20


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    rules, inspector = rules_for(request.user), Inspector()
    proposed = RuleVersion.objects.filter(status=VersionStatus.PROPOSED).values("rule")
    tabs = {
        "force": rules.exclude(current_version=None),
        "proposed": rules.filter(pk__in=proposed),
        "ended": rules.filter(current_version=None).exclude(pk__in=proposed),
    }
    tab = asked if (asked := request.GET.get("show", "")) in tabs else "force"
    page = page_of(tabs[tab], request)
    context = {
        "title": _("Rules"),
        "tab": tab,
        "page": page,
        "rows": [Listed(rule, inspector) for rule in page.rows],
        "proposals": proposed.count(),
    }
    return render(request, "console/rules/list.html", context)


@screen("GET")
def show(request: SignedInRequest, key: int) -> HttpResponse:
    listed = Listed(find_rule(key, request.user), Inspector())
    context = {"title": listed.rule.name, "listed": listed, "rule": listed.rule}
    if listed.proposal and request.user.has_role(Role.ADMIN):
        context |= _trial(request, listed.rule.name, listed, listed.proposal.version.spec)
    elif listed.proposal:
        context |= _change(listed, listed.proposal.version.spec)
    return render(request, "console/rules/rule.html", context)


@screen("GET", "POST")
def write(request: SignedInRequest, key: int | None = None) -> HttpResponse:
    """The form leads to the preview, and only the preview has a button that saves."""
    require_role(request.user, Role.ADMIN, to=_("change rules"))
    listed = None if key is None else _changeable(request, key)
    form, status, step = RuleForm.of_post(request.POST), 200, request.POST.get("~do", "preview")
    context: dict[str, Any] = {"listed": listed, "seen_version": _seen_version(request, listed)}
    if listed:
        form.texts["name"] = listed.rule.name
    if request.method != "POST":
        form = RuleForm.of_spec(listed.spec) if listed and listed.spec else RuleForm.blank()
    elif "~add" in request.POST or "~remove" in request.POST:
        form.change_rows(add=request.POST.get("~add", ""), remove=request.POST.get("~remove", ""))
    elif step != "back":
        try:
            return _preview_or_save(request, form, listed, context)
        except (Conflict, Invalid) as refusal:
            form.show(refusal)
            status = status_of(refusal)
    context |= {
        "title": _("Edit “%(name)s”") % {"name": listed.rule.name} if listed else _("New rule"),
        "form": form,
        "subjects": SUBJECTS,
        "operators": OPERATORS,
        "groups": list(Group.objects.order_by("name").values_list("name", flat=True)),
        "tools": sorted(loaded_tools),
        "agents": Agent.objects.visible_to(request.user).values_list("name", flat=True),
    }
    return render(request, "console/rules/form.html", context, status=status)


@screen("GET", "POST")
def remove(request: SignedInRequest, key: int) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("change rules"))
    if request.method == "POST":
        name, seen = find_rule(key, request.user).name, _seen_version(request, None)
        return _saved(request, remove_rule(name, actor=request.user, seen_version=seen))
    listed = _changeable(request, key)
    context = {
        "title": _("Remove “%(name)s”") % {"name": listed.rule.name},
        "listed": listed,
        "seen_version": _seen_version(request, listed),
        **_trial(request, listed.rule.name, listed, None),
    }
    return render(request, "console/rules/preview.html", context)


@screen("POST")
def decide(request: SignedInRequest, key: UUID) -> HttpResponse:
    verdict = request.POST.get("verdict")
    require_role(request.user, Role.ADMIN, to=_("decide on a rule"))
    if verdict not in ("confirm", "decline"):
        raise Invalid(_("Choose whether to confirm or decline it."))
    try:
        version = decide_proposal(key, actor=request.user, adopt=verdict == "confirm")
    except Conflict as refusal:
        messages.info(request, str(refusal))
        return redirect("admin:rule", RuleVersion.objects.get(pk=key).rule_id)
    return _saved(request, version)


def _preview_or_save(
    request: SignedInRequest, form: RuleForm, listed: Listed | None, context: dict[str, Any]
) -> HttpResponse:
    spec = checked(written := form.written())
    rules = Rule.objects.filter(name=spec.name).exclude(current_version=None)
    if request.POST.get("~do") == "save":
        if twin := _sent_before(request, spec):
            return _saved(request, twin)
        seen = context["seen_version"]
        return _saved(request, save_rule(written, actor=request.user, seen_version=seen))
    if listed is None and rules.exists():
        raise Invalid.field("name", _("Another rule has this name."))
    if listed and listed.spec and listed.spec.text == spec.text:
        raise Invalid(_("That is what the rule already says."))
    context |= {"title": _("Preview “%(name)s”") % {"name": spec.name}, "carried": form.carried}
    context |= _trial(request, spec.name, listed, spec)
    return render(request, "console/rules/preview.html", context)


def _sent_before(request: SignedInRequest, spec: RuleSpec) -> RuleVersion | None:
    """The version that the first of two clicks made."""
    latest = RuleVersion.objects.filter(rule__name=spec.name).first()
    is_same = latest and (latest.author_id, latest.spec_text) == (request.user.pk, spec.text)
    return latest if latest and is_same and latest.status != VersionStatus.DECLINED else None


def _change(listed: Listed | None, spec: RuleSpec | None) -> dict[str, Any]:
    old = listed.current.spec if listed and listed.current else None
    return {
        "spec": spec,
        "words": in_words(spec) if spec else "",
        "parts": parts_of(spec),
        "differences": differences(old, spec) if old and spec else [],
        "warnings": Inspector().warnings(spec) if spec else [],
    }


def _trial(
    request: SignedInRequest, name: str, listed: Listed | None, spec: RuleSpec | None
) -> dict[str, Any]:
    tried = preview(name, spec, actor=request.user)
    examples = tried.rows[:MOST_EXAMPLES]
    turns = AgentTurn.objects.visible_to(request.user)
    visible = turns.filter(pk__in=[row.item.turn_id for row in examples])
    return {
        **_change(listed, spec),
        "tried": tried,
        "changed": sum(tried.changes.values()),
        "examples": examples,
        "visible_turns": set(visible.values_list("pk", flat=True)),
    }


def _changeable(request: SignedInRequest, key: int) -> Listed:
    listed = Listed(find_rule(key, request.user), Inspector())
    if listed.rule.source:
        raise Conflict(
            _("This rule comes from %(source)s. Change it there.") % {"source": listed.rule.source}
        )
    if request.method != "POST" and listed.proposal:
        raise Conflict(_("Confirm or decline the change that already waits."))
    if request.method != "POST" and not listed.current:
        raise Conflict(_("This rule is not in force. Write a new one instead."))
    return listed


def _seen_version(request: SignedInRequest, listed: Listed | None) -> int:
    if request.method != "POST":
        return listed.current.number if listed and listed.current else 0
    text = request.POST.get("~seen_version", "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _saved(request: SignedInRequest, version: RuleVersion) -> HttpResponse:
    if version.status == VersionStatus.PROPOSED:
        messages.info(request, _("Proposed. Nothing changes until another admin confirms it."))
    elif version.status == VersionStatus.DECLINED:
        messages.info(request, _("The change was declined."))
    elif version.spec_text:
        messages.success(request, _("Version %(number)s is in force.") % {"number": version.number})
    else:
        messages.success(request, _("The rule was removed."))
    return redirect("admin:rule", version.rule_id)
