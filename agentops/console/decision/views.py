from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agentops.console.account.freshness import logged_in_at
from agentops.console.decision.onward import address_after, check_deliberate, previous_decision
from agentops.console.decision.review import Review
from agentops.console.decision.standing import Standing
from agentops.console.errors.views import status_of
from agentops.console.schema_form.form import SchemaForm
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.decision.progress import PROGRESS
from approvals.models import ApprovalDecision, ApprovalRequest, Verdict
from approvals.requests.eligibility import refusal
from approvals.requests.visibility import only_audits
from tools.base.errors import Conflict, Forbidden, Invalid, Refused
from tools.base.secrets import masked
from tools.declaration.registry import loaded_tools
from turns.actions.approve import approve
from turns.actions.collaborate import claim, comment, comments, reassign
from turns.actions.decide_many import Seen, already_decided
from turns.actions.edit import edit
from turns.actions.lookups import find_request
from turns.actions.recheck import recheck
from turns.actions.reject import reject
from turns.actions.revoke import revoke

PAGE = "console/decision/request.html"


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    return _page(request, key, PAGE)


@screen("POST")
def approve_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        check_deliberate(_previous(request))
        proved = logged_in_at(request)
        approve(key, reviewer=request.user, seen_hash=_seen_hash(request), logged_in_at=proved)
    except (Conflict, Forbidden) as problem:
        if not _is_double_click(request, key, problem, Verdict.APPROVE):
            return _page(request, key, PAGE, problem)
    return _onward(request, key)


@screen("POST")
def reject_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    reason = request.POST.get("reason", "").replace("\r\n", "\n")
    stop = request.POST.get("then") == "stop"
    try:
        reject(key, reviewer=request.user, seen_hash=_seen_hash(request), reason=reason, stop=stop)
    except Invalid as problem:
        return _page(request, key, PAGE, problem, reason=reason, stop=stop, reason_fault=True)
    except (Conflict, Forbidden) as problem:
        same = {"reason": reason.strip(), "stops_turn": stop}
        if not _is_double_click(request, key, problem, Verdict.REJECT, **same):
            return _page(request, key, PAGE, problem, reason=reason, stop=stop)
    return _onward(request, key)


@screen("GET", "POST")
def edit_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    asked = find_request(key, request.user)
    if refused := refusal(asked, request.user, Verdict.EDIT):
        raise refused
    if (tool := loaded_tools.get(asked.tool)) is None:
        message = _("The tool %(tool)s no longer exists, so this cannot be edited.")
        raise Conflict(message % {"tool": asked.tool})
    schema, problem = tool.parameters.schema, None
    if request.method != "POST":
        form = SchemaForm.of_values(schema, asked.arguments, keeps_secrets=True)
    elif (form := SchemaForm.of_post(schema, request)).is_sent:
        try:
            seen_hash, arguments = _seen_hash(request), form.values(earlier=asked.arguments)
            new = edit(key, reviewer=request.user, seen_hash=seen_hash, arguments=arguments)
            return redirect("admin:request", new.pk)
        except Refused as error:
            if _is_double_click(request, key, error, Verdict.EDIT):
                messages.info(request, _("You had already edited it. This is the result."))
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
    messages.info(request, _("A worker will read the facts again. Any change will show here."))
    return redirect("admin:request", key)


@screen("POST")
def claim_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        claim(key, reviewer=request.user)
    except (Conflict, Forbidden, Invalid) as problem:
        return _page(request, key, PAGE, problem)
    return redirect("admin:request", key)


@screen("POST")
def reassign_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        reassign(key, actor=request.user, owner=request.POST.get("owner", ""))
    except (Conflict, Forbidden, Invalid) as problem:
        return _page(request, key, PAGE, problem)
    return redirect("admin:request", key)


@screen("POST")
def comment_on_request(request: SignedInRequest, key: UUID) -> HttpResponse:
    text = request.POST.get("text", "").replace("\r\n", "\n")
    latest = [(each.actor, each.note) for each in comments(find_request(key, request.user))[-1:]]
    try:
        if latest != [(request.user, text.strip())]:
            comment(key, actor=request.user, text=text)
    except Invalid as problem:
        return _page(request, key, PAGE, problem, comment=text)
    return redirect(reverse("admin:request", args=[key]) + "#comments")


@screen("POST")
def revoke_approval(request: SignedInRequest, key: UUID) -> HttpResponse:
    reason = request.POST.get("reason", "")
    try:
        revoke(key, actor=request.user, reason=reason)
    except (Conflict, Forbidden, Invalid) as problem:
        done = Standing(find_request(key, request.user), request.user, None).revocation
        if not (isinstance(problem, Conflict) and done and done.actor == request.user):
            return _page(request, key, PAGE, problem, revocation_reason=reason)
    return redirect("admin:request", key)


def _is_double_click(
    request: SignedInRequest, key: UUID, problem: Refused, verdict: Verdict, **same: object
) -> bool:
    """That is no fault: the first click did what the second asks for, and it still stands."""
    seen = Seen(key, _seen_hash(request))
    return already_decided(seen, request.user, verdict, problem, **same) is not None


def _onward(request: SignedInRequest, key: UUID) -> HttpResponse:
    return redirect(address_after(find_request(key, request.user), request.user))


def _previous(request: SignedInRequest) -> ApprovalDecision | None:
    """The decision that led to this page."""
    key = request.POST.get("~after") or request.GET.get("after")
    return previous_decision(request.user, key) if key else None


def _seen_hash(request: SignedInRequest) -> str:
    return request.POST.get("~hash", "")


def _page(
    request: SignedInRequest, key: UUID, template: str, problem: Refused | None = None, **more: Any
) -> HttpResponse:
    asked = find_request(key, request.user)
    prefetch_related_objects([asked], *PROGRESS)
    review, previous = Review(asked, request.user), _previous(request)
    address = reverse("admin:request", args=[key])
    context = {
        "title": masked(review.title),
        "review": review,
        "standing": Standing(asked, request.user, logged_in_at(request)),
        "asked": asked,
        "only_audits": only_audits(asked, request.user),
        "problem": problem,
        "fault": problem.fields[0].message
        if isinstance(problem, Invalid) and problem.fields
        else "",
        "socket": f"/ws/turns/{review.turn.pk}?after={review.turn.last_seq}",
        "previous": previous,
        "address": f"{address}?after={previous.request_id}" if previous else address,
        **more,
    }
    return render(request, template, context, status=status_of(problem) if problem else 200)
