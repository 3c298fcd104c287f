"""One conversation's role and pinned notes."""

from functools import partial
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm, Prose
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.guidance import usable_roles
from approvals.models import User
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from turns.actions import session_settings as actions
from turns.context.notes import MOST_CHARACTERS
from turns.models import SessionContext


class RoleForm(ActionForm):
    role = forms.CharField(required=False)


class NoteForm(ActionForm):
    text = Prose(label=gettext_lazy("New note"), rows=3, required=False, max_length=None)
    text.widget.attrs["dir"] = "auto"


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    session, verb = actions.find_settings(key, request.user), request.POST.get("do")
    role = RoleForm(request.POST if verb == "role" else None)
    note = NoteForm(request.POST if verb == "pin" else None)
    if request.method != "POST":
        return _page(request, session, role, note)
    if "remove" in request.POST:
        _remove(request, key)
    elif role.send(partial(actions.change_role, key, actor=request.user)):
        messages.success(request, _("Saved. The next message uses it."))
    elif note.send(partial(actions.pin_note, key, actor=request.user)):
        messages.success(request, _("Pinned. The agent reads it with every message from now on."))
    else:
        return _page(request, session, role, note)
    return redirect("admin:session_settings", key)


def _remove(request: SignedInRequest, key: UUID) -> None:
    try:
        note_id = UUID(request.POST.get("remove", ""))
    except ValueError:
        raise Invalid(_("That is not the id of a note.")) from None
    try:
        actions.remove_note(key, note_id, actor=request.user)
        messages.success(request, _("Removed the note."))
    except (Conflict, NotFound) as refusal:
        messages.warning(request, str(refusal))


def _page(
    request: SignedInRequest, session: SessionContext, role: RoleForm, note: NoteForm
) -> HttpResponse:
    roles, notes = usable_roles(), list(session.notes.select_related("author"))
    context = {
        "title": _("Role and notes"),
        "session": session,
        "obstacle": _obstacle(session, request.user),
        "role_form": role,
        "roles": roles,
        "is_role_lost": session.role not in ("", *(each.name for each in roles)),
        "note_form": note,
        "notes": notes,
        "used": sum(len(each.text) for each in notes),
        "most": MOST_CHARACTERS,
    }
    status = max(role.status, note.status)
    return render(request, "console/guidance/session.html", context, status=status)


def _obstacle(session: SessionContext, user: User) -> str:
    try:
        actions.require_may_set_up(session, user)
        actions.require_changeable(session)
    except (Conflict, Forbidden) as refusal:
        return str(refusal)
    return ""
