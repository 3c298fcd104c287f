from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm, Prose
from agentops.console.conversation.views import place_of
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting.conversation.transcript import exchanges
from tools.base.errors import Forbidden
from turns.actions.cancel import cancel
from turns.actions.lookups import find_turn, may_steer


class WithdrawForm(ActionForm):
    reason: forms.Field = Prose(required=False, label=gettext_lazy("Reason (optional)"))


@screen("GET", "POST")
def confirm(request: SignedInRequest, key: UUID) -> HttpResponse:
    """Shows what has already happened, and then cancels the rest."""
    turn, form = find_turn(key, request.user), WithdrawForm(posted(request))
    if not may_steer(turn, request.user):
        raise Forbidden(_("Only the requester, the owner or an operator can cancel a turn."))
    is_from_conversation = request.GET.get("back") == "conversation"
    back = place_of(turn) if is_from_conversation else reverse("admin:my_requests")
    if done := form.send(lambda reason: cancel(key, actor=request.user, reason=reason)):
        if done.has_ended:
            news = _("%(reference)s is withdrawn.")
        else:
            news = _("%(reference)s stops once the step that has started is recorded.")
        messages.success(request, news % {"reference": turn.reference})
        return redirect(back)
    context = {
        "title": _("Withdraw %(agent)s %(reference)s")
        % {"agent": turn.version.agent.title, "reference": turn.reference},
        "turn": turn,
        "exchange": exchanges([turn], request.user)[0],
        "form": form,
        "back": back,
    }
    return render(request, "console/conversation/withdraw.html", context, status=form.status)
