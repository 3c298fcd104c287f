import uuid

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.agents.catalogue import Offer
from agentops.console.errors.views import status_of
from agentops.console.new_task.asking import Asking, turn_named
from agentops.console.schema_form.form import SchemaForm
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role
from approvals.people.accounts import require_role
from tools.base.errors import KeyReused, Refused
from turns.actions.submit import AlreadyUnderWay, current_version, submit
from turns.models import AgentKind, AgentTurn, AgentVersion

CONFIRMED = "again-"


@screen("GET", "POST")
def fill_in(request: SignedInRequest, name: str) -> HttpResponse:
    require_role(request.user, Role.STAFF, to=_("submit a task"))
    version = current_version(name, request.user)
    # Each showing of the form has its own key, so that sending it twice makes one turn.
    key = request.POST.get("~key") or uuid.uuid4().hex
    status = 200
    if request.method != "POST":
        form = _prefilled(request, version)
    elif (form := SchemaForm.of_post(Asking.first(version).schema, request)).is_sent:
        try:
            return _submit(request, version, form, key)
        except KeyReused:
            form.problems.append(
                _(
                    "You already sent this form with other answers. "
                    "Submit again to make a new request."
                )
            )
            key, status = uuid.uuid4().hex, 409
        except AlreadyUnderWay as twin:
            advice = _("%(problem)s Submit again if you want a second one.")
            form.problems.append(advice % {"problem": twin})
            key, status = f"{CONFIRMED}{uuid.uuid4().hex}", 409
        except Refused as refusal:
            form.show(refusal)
            status = status_of(refusal)
    context = {
        "title": version.agent.title,
        "offer": Offer(version.agent, version),
        "form": form,
        "key": key,
    }
    return render(request, "console/new_task.html", context, status=status)


def _prefilled(request: SignedInRequest, version: AgentVersion) -> SchemaForm:
    asking = Asking.first(version)
    if "~from" not in request.GET:
        return SchemaForm.of_query(asking.schema, request.GET)
    earlier = turn_named(request.GET["~from"], request.user)
    if version.kind == AgentKind.MODEL and version.schema:  # Only its first turn had the form.
        turns = AgentTurn.objects.visible_to(request.user).filter(session=earlier.session_id)
        earlier = turns.earliest("created_at")
    return asking.form_like(earlier)


def _submit(
    request: SignedInRequest, version: AgentVersion, form: SchemaForm, key: str
) -> HttpResponse:
    message, values = Asking.first(version).read(form)
    turn = submit(
        version.agent.name,
        session_key=key,
        requester=request.user,
        message=message,
        input=values,
        idempotency_key=key,
        unless_under_way=not key.startswith(CONFIRMED),  # Going back shows the form with a new key.
    ).turn
    news = _("Submitted. Your reference is %(reference)s.")
    messages.success(request, news % {"reference": turn.reference})
    return redirect("admin:turn", turn.pk)
