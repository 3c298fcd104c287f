"""The editor: publish a draft, or keep it for a trial."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.agents.form import Editor
from agentops.console.agents.history import announce, number_in
from agentops.console.errors.views import status_of
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.agents.differences import compare
from approvals.models import User
from tools.base.errors import Conflict, Invalid, NotFound
from turns.actions.blueprint import Blueprint
from turns.actions.design import (
    Overtaken,
    as_it_was,
    find_agent,
    find_version,
    require_admin,
    require_editable,
    save_agent,
)
from turns.actions.drafts import find_draft, save_draft
from turns.models import Agent


@screen("GET", "POST")
def write(request: SignedInRequest, name: str = "") -> HttpResponse:
    require_admin(request.user)
    agent = find_agent(name, request.user) if name else None
    if request.method != "POST":
        return _page(request, agent, _opened(request, agent))
    fixed = {"name": name} if name else {"seen_version": 0}
    editor = Editor.of_post(request.POST, request.user, **fixed)
    if "rows" in request.POST:
        return _page(request, agent, editor)
    try:
        return _send(request, editor)
    except Overtaken as overtaken:
        latest, began = overtaken.latest, editor.settings.cleaned_data["seen_version"]
        old = latest.agent.history.filter(number=began).first() or latest
        return _page(request, agent, editor, 409, overtaken=overtaken, diff=compare(old, latest))
    except (Conflict, Invalid) as refusal:
        editor.show(refusal)
        return _page(request, agent, editor, status_of(refusal))


def _send(request: SignedInRequest, editor: Editor) -> HttpResponse:
    if "try" in request.POST:
        return redirect("admin:try_agent", save_draft(actor=request.user, **editor.read()).pk)
    saved = save_agent(actor=request.user, **editor.read())
    announce(request, saved)
    return redirect("admin:agent", saved.version.agent.name)


def _opened(request: SignedInRequest, agent: Agent | None) -> Editor:
    user = request.user
    if key := number_in(request, "draft"):
        draft = find_draft(key, user)
        if (draft.agent if draft.based_on else None) != agent:
            raise NotFound(_("That draft is of another agent."))
        kept = {"name": draft.agent.name, "seen_version": draft.based_on, "note": draft.note}
        return Editor.of(Blueprint.of(draft), user, **kept)
    if agent:
        require_editable(agent)
        start = as_it_was(find_version(agent, number_in(request, "from")))
        return Editor.of(start, user, name=agent.name, seen_version=find_version(agent).number)
    if original := request.GET.get("copy"):
        start = as_it_was(find_version(find_agent(original, user)))
        messages.info(
            request, _("This is a copy of %(name)s. Give it a name.") % {"name": original}
        )
        return Editor.of(start, user, seen_version=0)
    return Editor.of(Blueprint(model=settings.DEFAULT_MODEL), user, seen_version=0)


def _page(
    request: SignedInRequest, agent: Agent | None, editor: Editor, status: int = 200, **more: Any
) -> HttpResponse:
    people = User.objects.filter(is_active=True).order_by("username")
    context = {
        "title": _("Edit %(agent)s") % {"agent": agent.title} if agent else _("New agent"),
        "agent": agent,
        "editor": editor,
        "form": editor.settings,
        "models": sorted({settings.DEFAULT_MODEL, *settings.MODELS}),
        "people": people.values_list("username", flat=True)[:1000],
    }
    return render(request, "console/agents/editor.html", context | more, status=status)
