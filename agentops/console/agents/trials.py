"""Giving a draft a task, and watching what it does."""

import uuid

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agentops.console.agents.catalogue import Offer
from agentops.console.errors.views import status_of
from agentops.console.schema_form.form import SchemaForm
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.agents.trial_steps import steps_of
from tools.base.errors import Refused
from tools.declaration.schemas import Schema
from turns.actions.drafts import find_draft, find_trial
from turns.actions.submit import submit_trial
from turns.models import AgentTurn, AgentVersion, Draft


@screen("GET", "POST")
def start(request: SignedInRequest, key: int) -> HttpResponse:
    draft, status = find_draft(key, request.user), 200
    schema, once = draft.schema or _message_only(), request.POST.get("~key") or uuid.uuid4().hex
    if request.method != "POST":
        form = SchemaForm.of_values(schema, _last_answers(draft, schema))
    elif (form := SchemaForm.of_post(schema, request)).is_sent:
        try:
            form.trim()
            values = form.values()
            message = "" if draft.schema else values.pop("message")
            turn = submit_trial(
                draft, actor=request.user, message=message, input=values, idempotency_key=once
            ).turn
            return redirect("admin:agent_trial", turn.pk)
        except Refused as refusal:
            form.show(refusal)
            status, once = status_of(refusal), uuid.uuid4().hex
    context = {
        "title": _("Try %(agent)s") % {"agent": draft.agent.title},
        "offer": Offer(draft.agent, draft),
        "form": form,
        "key": once,
        "editor_url": _editor_url(draft),
    }
    return render(request, "console/agents/try.html", context, status=status)


@screen("GET")
def show(request: SignedInRequest, turn_id: uuid.UUID) -> HttpResponse:
    turn = find_trial(turn_id, request.user)
    context = {
        "title": _("Trial of %(agent)s") % {"agent": turn.version.agent.title},
        "turn": turn,
        "steps": steps_of(turn),
        "writing": Draft.objects.filter(turn=turn).first(),
        "socket": f"/ws/turns/{turn.pk}?after={turn.last_seq}&drafts=1",
        "editor_url": _editor_url(turn.version),
    }
    return render(request, "console/agents/trial.html", context)


def _message_only() -> Schema:
    about = {"title": _("Message"), "description": _("Ask for something, as staff would.")}
    message = {"type": "string", **about}
    return {"type": "object", "required": ["message"], "properties": {"message": message}}


def _last_answers(draft: AgentVersion, schema: Schema) -> dict[str, object]:
    """An admin tries one task again and again, as the prompt improves."""
    trials = AgentTurn.objects.filter(
        requester=draft.author_id,
        version__in=draft.agent.versions.filter(number=0, schema_text=draft.schema_text),
    )
    last = trials.order_by("-created_at").first()
    answers = {"message": last.message, **last.input} if last else {}
    return {name: value for name, value in answers.items() if name in schema["properties"]}


def _editor_url(draft: AgentVersion) -> str:
    edit = reverse("admin:edit_agent", args=[draft.agent.name])
    return f"{edit if draft.based_on else reverse('admin:new_agent')}?draft={draft.pk}"
