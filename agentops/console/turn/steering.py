"""The small pages that change a turn under way: its limits, its owner, its signals."""

import uuid
from functools import partial
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm
from agentops.console.errors.views import status_of
from agentops.console.schema_form.form import SchemaForm
from agentops.console.schema_form.shapes import Schema
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.console.turn.limits import BudgetForm, LimitsForm
from agentops.presenting.turn.figures import dollars
from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, Forbidden, Invalid, KeyReused, NotFound
from tools.declaration.tool import NAME
from turns.actions.assign import assign
from turns.actions.lookups import find_turn, may_steer
from turns.actions.raise_limits import raise_budget, raise_limits
from turns.actions.signal import send_signal
from turns.engine.limits import today
from turns.models import AgentTurn


def _payload() -> Schema:
    kinds = ("null", "string", "object", "array", "number", "boolean")
    payload = {
        "title": _("Payload"),
        "description": _("What the playbook receives with the signal."),
        "anyOf": [{"type": kind} for kind in kinds],
    }
    return {"type": "object", "properties": {"payload": payload}}


def _people() -> list[tuple[str, str]]:
    have_roles = Q(user_roles__isnull=False) | Q(is_superuser=True)
    people = User.objects.filter(have_roles, is_active=True).distinct().order_by("username")
    return [(each.username, str(each)) for each in people]


class OwnerForm(ActionForm):
    owner = forms.ChoiceField(
        label=gettext_lazy("Owner"),
        choices=_people,
        error_messages={"invalid_choice": gettext_lazy("Choose an active user who has a role.")},
    )


@screen("GET", "POST")
def change_limits(request: SignedInRequest, key: UUID) -> HttpResponse:
    turn = _for_operator(request, key, to=_("raise a limit"))
    form = LimitsForm(posted(request), turn)
    if form.send(partial(raise_limits, key, actor=request.user)):
        return redirect("admin:turn", key)
    lead = _("Give the new limits, and leave the others empty. A turn that stopped at one goes on.")
    if turn.parent_id or turn.children.exists():
        lead = _(
            "Give the new limits, and leave the others empty. All but the steps are shared by a "
            "request and its tasks, so each of them that stopped at one goes on."
        )
    return _page(request, turn, form, _("Raise the limits"), lead)


@screen("GET", "POST")
def change_budget(request: SignedInRequest, key: UUID) -> HttpResponse:
    turn = _for_operator(request, key, to=_("raise a budget"))
    agent = turn.version.agent
    spent, budget = today(agent)
    form = BudgetForm(request.POST) if request.method == "POST" else BudgetForm.above(spent, budget)
    if form.send(partial(raise_budget, agent.name, actor=request.user)):
        return redirect("admin:turn", key)
    lead = _("%(agent)s has spent %(amount)s today.") % {
        "agent": agent.title,
        "amount": dollars(round(spent, 4)),
    }
    return _page(request, turn, form, _("Raise today's budget"), lead)


@screen("GET", "POST")
def change_owner(request: SignedInRequest, key: UUID) -> HttpResponse:
    turn = _for_operator(request, key, to=_("change a turn's owner"))
    form = OwnerForm(posted(request), initial={"owner": turn.owner.username})
    if form.send(partial(assign, key, actor=request.user)):
        return redirect("admin:turn", key)
    lead = _("The owner answers for the turn, and can see, signal and cancel it.")
    return _page(request, turn, form, _("Change the owner"), lead)


@screen("GET", "POST")
def signal(request: SignedInRequest, key: UUID, name: str) -> HttpResponse:
    user, status = request.user, 200
    if not may_steer(turn := find_turn(key, user), user):
        raise Forbidden(_("Only the requester, the owner or an operator can signal a turn."))
    if not NAME.fullmatch(name):
        raise NotFound(_("No signal can have that name."))
    # Each showing of the form has its own key, so that sending it twice makes one signal.
    once = request.POST.get("~key") or uuid.uuid4().hex
    if request.method != "POST":
        form = SchemaForm.of_query(_payload(), request.GET)
    elif (form := SchemaForm.of_post(_payload(), request)).is_sent:
        try:
            payload = form.values().get("payload")
            send_signal(key, name, actor=user, payload=payload, idempotency_key=once)
            messages.success(request, _("Sent the signal %(name)s.") % {"name": name})
            return redirect("admin:turn", key)
        except KeyReused:
            form.problems.append(
                _("You already sent this form. Send it again for a second signal.")
            )
            once, status = uuid.uuid4().hex, 409
        except (Conflict, Invalid) as refusal:
            form.show(refusal)
            status = status_of(refusal)
    title = _("Send the signal %(name)s") % {"name": name}
    context = {"title": title, "turn": turn, "form": form, "key": once}
    return render(request, "console/turn/signal.html", context, status=status)


def _for_operator(request: SignedInRequest, key: UUID, *, to: str) -> AgentTurn:
    turn = find_turn(key, request.user)
    require_role(request.user, Role.OPERATOR, to=to)
    return turn


def _page(
    request: SignedInRequest, turn: AgentTurn, form: ActionForm, title: str, lead: str
) -> HttpResponse:
    context = {"title": title, "lead": lead, "turn": turn, "form": form}
    return render(request, "console/turn/change.html", context, status=form.status)
