from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agentops.console.conversation.composer import Composer
from agentops.console.new_task.asking import turn_named
from agentops.console.screen import SignedInRequest, screen
from agentops.console.turn.tasks import openable
from agentops.presenting.conversation.transcript import transcript
from tools.base.errors import Refused
from turns.actions.follow_up import find_session, takes_part, version_to_follow
from turns.actions.session_settings import may_set_up
from turns.actions.share import guests_of
from turns.models import AgentTurn


@screen("GET", "POST")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    user, composer, obstacle = request.user, None, ""
    session = find_session(key, user)
    try:
        version = version_to_follow(session, user)
    except Refused as refusal:
        if request.method == "POST":
            raise
        obstacle = str(refusal)
    else:
        composer = Composer.of(request, version)
    if composer and composer.form.is_sent and (turn := composer.send(request, session)):
        return redirect(place_of(turn))
    having = turn_named(request.GET["turn"], user).pk if "turn" in request.GET else None
    page = transcript(session, user, having=having)
    turns = [exchange.turn for exchange in page.exchanges]
    context = {
        "title": _("Conversation with %(agent)s") % {"agent": session.agent.title},
        "session": session,
        "transcript": page,
        "current": next((each for each in turns if not each.has_ended), None),
        "last_ended": next((each for each in reversed(turns) if each.has_ended), None),
        "openable": openable([exchange.tree for exchange in page.exchanges], user),
        "is_asked_for": not any(each.parent_id or each.is_replay for each in turns),
        "takes_part": takes_part(session, user),
        "guests": guests_of(session).count(),
        "may_set_up": may_set_up(session, user),
        "composer": None if session.erased_at else composer,
        "obstacle": obstacle,
        "socket": f"/ws/sessions/{session.pk}",
        "address": request.get_full_path() if page.later else request.path,
    }
    status = composer.status if composer else 200
    return render(request, "console/conversation/conversation.html", context, status=status)


def place_of(turn: AgentTurn) -> str:
    path = reverse("admin:conversation", args=[turn.session_id])
    return f"{path}?turn={turn.pk}#turn-{turn.pk}"
