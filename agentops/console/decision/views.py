from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agentops.console.decision.review import Review
from agentops.console.errors.views import status_of
from agentops.console.schema_form.form import SchemaForm
from agentops.console.screen import SignedInRequest, screen
from approvals.models import ApprovalRequest, Verdict
from approvals.requests.eligibility import refusal
from tools.base.errors import Conflict, Forbidden, Invalid, Refused
from tools.declaration.registry import loaded_tools
from turns.actions.approve import approve
from turns.actions.edit import edit
from turns.actions.lookups import find_request
from turns.actions.recheck import recheck
from turns.actions.reject import reject

PAGE = "console/decision/request.html"


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    return _page(request, key, PAGE)


@screen("POST")
def approve_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        approve(key, reviewer=request.user, seen_hash=_seen_hash(request))
    except (Conflict, Forbidden) as problem:
        if not _is_double_click(request, key, Verdict.APPROVE):
            return _page(request, key, PAGE, problem)
    return redirect("admin:request", key)


@screen("POST")
def reject_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    reason = request.POST.get("reason", "").replace("\r\n", "\n")
    stop = request.POST.get("then") == "stop"
    try:
        reject(key, reviewer=request.user, seen_hash=_seen_hash(request), reason=reason, stop=stop)
    except Invalid as problem:
        fault = problem.fields[0].message
        return _page(request, key, PAGE, problem, reason=reason, stop=stop, reason_fault=fault)
    except (Conflict, Forbidden) as problem:
        if not _is_double_click(request, key, Verdict.REJECT, reason=reason.strip()):
            return _page(request, key, PAGE, problem, reason=reason, stop=stop)
    return redirect("admin:request", key)


@screen("GET", "POST")
def edit_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    asked = find_request(key, request.user)
    if refused := refusal(asked, request.user, Verdict.EDIT):
        raise refused
    if (tool := loaded_tools.get(asked.tool)) is None:
        raise Conflict(f"The tool {asked.tool} no longer exists, so this cannot be edited.")
    schema, problem = tool.parameters.schema, None
    if request.method != "POST":
        form = SchemaForm.of_values(schema, asked.arguments)
    elif (form := SchemaForm.of_post(schema, request.POST)).is_sent:
        try:
            seen_hash, arguments = _seen_hash(request), form.values()
            new = edit(key, reviewer=request.user, seen_hash=seen_hash, arguments=arguments)
            return redirect("admin:request", new.pk)
        except Refused as error:
            if isinstance(error, Conflict) and _is_double_click(request, key, Verdict.EDIT):
                messages.info(request, "You had already edited it. This is the result.")
                return redirect("admin:request", ApprovalRequest.objects.get(replaces=key).pk)
            form.show(error)
            problem = error
    address = reverse("admin:edit_request", args=[key])
    return _page(request, key, "console/decision/edit.html", problem, form=form, address=address)


@screen("POST")
def recheck_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        recheck(key, actor=request.user)
    except Conflict as problem:
        return _page(request, key, PAGE, problem)
    messages.info(request, "A worker will read the facts again. Any change will show here.")
    return redirect("admin:request", key)


def _is_double_click(request: SignedInRequest, key: UUID, verdict: Verdict, **same: str) -> bool:
    """That is no fault: the first click did what the second asks for."""
    return request.user.decisions.filter(request=key, verdict=verdict, **same).exists()


def _seen_hash(request: SignedInRequest) -> str:
    return request.POST.get("~hash", "")


def _page(
    request: SignedInRequest, key: UUID, template: str, problem: Refused | None = None, **more: Any
) -> HttpResponse:
    asked = find_request(key, request.user)
    review = Review(asked, request.user)
    context = {
        "title": asked.summary,
        "review": review,
        "asked": asked,
        "problem": problem,
        "socket": f"/ws/turns/{review.turn.pk}?after={review.turn.last_seq}",
        "address": reverse("admin:request", args=[key]),
        **more,
    }
    return render(request, template, context, status=status_of(problem) if problem else 200)
