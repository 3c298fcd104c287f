"""Saving a turn as a case, and changing or removing one."""

import json
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.errors.views import status_of
from agentops.console.evals.form import CaseForm
from agentops.console.screen import SignedInRequest, screen
from tools.base.errors import Conflict, Invalid
from tools.base.secrets import masked
from tools.base.text import shorten
from tools.declaration.registry import loaded_tools
from turns.context.scripts import script_of
from turns.evals import cases
from turns.evals.expectations import Expectations
from turns.evals.lookups import find_case, may_read_history
from turns.evals.offers import corrections
from turns.evals.suggesting import suggest
from turns.models import AgentTurn
from turns.models.evaluation import EvalCase
from turns.models.replay import Script

MOST_MESSAGES = 20


@screen("GET", "POST")
def save(request: SignedInRequest, key: UUID) -> HttpResponse:
    turn, status = cases.find_source(key, request.user), 200
    sets = turn.version.agent.eval_sets.order_by("name").values_list("name", flat=True)

    def send(expected: Expectations) -> EvalCase:
        names = {name: form.values[name] for name in ("set_name", "name", "with_history")}
        return cases.save_case(key, actor=request.user, expectations=expected, **names)

    if request.method == "POST":
        form = CaseForm.of_post(request.POST)
        case, status = _sent(request, form, send)
        if case:
            messages.success(request, _("The case is saved. Run the set to try it."))
            return redirect("admin:eval_set", case.set_id)
    else:
        names = {"set_name": sets.first() or cases.FIRST_SET, "name": cases.usual_name(turn)}
        form = CaseForm.of(suggest(turn), with_history=True, **names)
    context = {
        **_about(turn, script_of(turn), may_read_history(turn, request.user)),
        "title": _("Save as a case"),
        "form": form,
        "turn": turn,
        "sets": sets,
        "corrections": corrections().filter(turn=turn),
    }
    return render(request, "console/evals/save.html", context, status=status)


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    case, status = find_case(key, request.user), 200
    seen = request.POST.get("~seen_version", str(case.revision))

    def send(expected: Expectations) -> EvalCase:
        number, name = int(seen) if seen.isdecimal() and len(seen) < 10 else 0, form.values["name"]
        return cases.change_case(
            key, actor=request.user, seen_version=number, expectations=expected, name=name
        )

    if request.method == "POST":
        form = CaseForm.of_post(request.POST)
        changed, status = _sent(request, form, send)
        if changed:
            messages.success(request, _("The case is saved. Run the set to try it."))
            return redirect("admin:eval_set", case.set_id)
    else:
        form = CaseForm.of(cases.expectations_of(case), name=case.name)
    turns = AgentTurn.objects.visible_to(request.user)
    context = {
        **_about(case, case.script, may_read_history(case.source_turn, request.user)),
        "title": case.name,
        "form": form,
        "case": case,
        "cases": case.set,
        "is_overtaken": status == 409 and not case.file,
        "seen_version": case.revision if status == 409 else seen,
        "turn": turns.filter(pk=case.source_turn_id).first() if case.source_turn_id else None,
    }
    return render(request, "console/evals/case.html", context, status=status)


@screen("POST")
def remove(request: SignedInRequest, key: UUID) -> HttpResponse:
    left = cases.remove_case(key, actor=request.user)
    messages.success(request, _("The case and its results are removed."))
    return redirect("admin:eval_set", left.pk)


def _sent(
    request: SignedInRequest, form: CaseForm, send: Callable[[Expectations], EvalCase]
) -> tuple[EvalCase | None, int]:
    if form.rearrange(request.POST):
        return None, 200
    try:
        return send(form.expectations()), 200
    except (Conflict, Invalid) as refusal:
        form.show(refusal)
        return None, status_of(refusal)


def _about(asked: AgentTurn | EvalCase, script: Script, may_read: bool) -> dict[str, Any]:
    said = [
        (each["role"], " ".join(block.get("text", "") for block in each["content"]).strip())
        for each in script.history
    ]
    latest = [(role, shorten(masked(text), 400)) for role, text in said if text][-MOST_MESSAGES:]
    return {
        "message": asked.message,
        "input": json.loads(asked.input_text),
        "has_history": bool(script.history),
        "may_read_history": may_read,
        "history": latest if may_read else [],
        "steps": script.steps,
        "tools": sorted(loaded_tools),
    }
