import uuid

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentops.console.agents.catalogue import Offer
from agentops.console.errors.views import status_of
from agentops.console.schema_form.form import SchemaForm
from agentops.console.schema_form.shapes import Schema
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role
from approvals.people.accounts import require_role
from tools.base.errors import KeyReused, NotFound, Refused
from turns.actions.lookups import find_turn
from turns.actions.submit import AlreadyUnderWay, current_version, submit
from turns.models import AgentVersion

MESSAGE_ONLY: Schema = {
    "type": "object",
    "required": ["message"],
    "properties": {
        "message": {"type": "string", "description": "Say what you need, in your own words."}
    },
}
CONFIRMED = "again-"
SENT_BEFORE = "You already sent this form with other answers. Submit again to make a new request."


@screen("GET", "POST")
def fill_in(request: SignedInRequest, name: str) -> HttpResponse:
    require_role(request.user, Role.STAFF, to="submit a task")
    version = current_version(name, request.user)
    schema = version.schema or MESSAGE_ONLY
    # Each showing of the form has its own key, so that sending it twice makes one turn.
    key = request.POST.get("~key") or uuid.uuid4().hex
    status = 200
    if request.method != "POST":
        form = _prefilled(request, schema)
    elif (form := SchemaForm.of_post(schema, request)).is_sent:
        try:
            return _submit(request, version, form, key)
        except KeyReused:
            form.problems.append(SENT_BEFORE)
            key, status = uuid.uuid4().hex, 409
        except AlreadyUnderWay as twin:
            form.problems.append(f"{twin} Submit again if you want a second one.")
            key, status = f"{CONFIRMED}{uuid.uuid4().hex}", 409
        except Refused as refusal:
            form.show(refusal)
            status = status_of(refusal)
    context = {
        "title": version.agent.title,
        "offer": Offer(version.agent, version),
        "form": form,
        "key": key,
        "session": request.POST.get("~session") or request.GET.get("~session", ""),
    }
    return render(request, "console/new_task.html", context, status=status)


def _prefilled(request: SignedInRequest, schema: Schema) -> SchemaForm:
    if "~from" not in request.GET:
        return SchemaForm.of_query(schema, request.GET)
    try:
        earlier = find_turn(uuid.UUID(request.GET["~from"]), request.user)
    except ValueError:
        raise NotFound("There is no such turn to start from.") from None
    return SchemaForm.of_values(schema, {"message": earlier.message, **earlier.input})


def _submit(
    request: SignedInRequest, version: AgentVersion, form: SchemaForm, key: str
) -> HttpResponse:
    form.trim()
    values = form.values()
    turn = submit(
        version.agent.name,
        session_key=request.POST.get("~session") or key,
        requester=request.user,
        message="" if version.schema else values.pop("message"),
        input=values,
        idempotency_key=key,
        unless_under_way=not key.startswith(CONFIRMED),  # Going back shows the form with a new key.
    ).turn
    messages.success(request, f"Submitted. Your reference is {turn.reference}.")
    return redirect("admin:turn", turn.pk)
