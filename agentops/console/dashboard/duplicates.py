"""An operator's word that a write had its effect twice."""

from functools import partial
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm, Prose
from agentops.console.screen import SignedInRequest, posted, screen
from turns.actions.confirm_duplicate import confirm_duplicate, find_write, is_duplicated


class DuplicateForm(ActionForm):
    happened_twice = forms.BooleanField(required=False)
    note = Prose(label=gettext_lazy("How you know"), required=False)


@screen("GET", "POST")
def confirm(request: SignedInRequest, key: UUID) -> HttpResponse:
    """The rows page posts here. This page shows a refusal, with what was typed."""
    item, form = find_write(key, request.user), DuplicateForm(posted(request))
    if form.send(partial(confirm_duplicate, key, actor=request.user)):
        messages.success(request, _("It is on the record. The dashboard shows it in a moment."))
        return redirect("admin:turn", item.turn_id)
    # The button keeps its meaning when a colleague came first.
    is_retracting = not form["happened_twice"].value() if form.is_bound else is_duplicated(item)
    context = {
        "title": _("A duplicate effect"),
        "item": item,
        "form": form,
        "is_retracting": is_retracting,
    }
    return render(request, "console/dashboard/duplicate.html", context, status=form.status)
