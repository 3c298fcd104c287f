from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.errors.views import status_of
from agentops.console.replays import rows
from agentops.console.replays.form import ForkForm
from agentops.console.screen import SignedInRequest, posted, screen
from approvals.models import User
from turns.actions.replay import find_source, fork_refusal, replays_of
from turns.models import AgentTurn, ItemKind
from turns.providers.interface import CATCHABLE
from turns.reports.comparison import compare

REPLAYS_LISTED = 20


@screen("GET", "POST")
def fork_turn(request: SignedInRequest, key: UUID) -> HttpResponse:
    source = find_source(key, request.user)
    refusal = fork_refusal(source)
    items = [] if refusal else list(source.items.all())
    steps = {str(number) for number in range(1, len(items) + 2)}
    step = request.GET["step"] if request.GET.get("step") in steps else "1"
    form = ForkForm(posted(request), source=source, step=step)
    if replay := form.start(request.user):
        return redirect("admin:compare", replay.pk)
    models = [settings.DEFAULT_MODEL, *settings.MODELS, *(v.model for v in form.versions.values())]
    context = {
        "title": _("Fork %(agent)s %(reference)s") % _names(source),
        "turn": source,
        "refusal": refusal,
        "form": form,
        "items": items,
        "catchable": CATCHABLE,
        "after_last": len(items) + 1,
        "asks_a_model": any(each.kind == ItemKind.MODEL for each in items),
        "models": sorted(set(filter(None, models))),
        **_replays(source, request.user),
    }
    status = status_of(refusal) if refusal and form.is_bound else form.status
    return render(request, "console/replays/fork.html", context, status=status)


@screen("GET")
def show_comparison(request: SignedInRequest, key: UUID) -> HttpResponse:
    comparison = compare(key, request.user)
    turn, original = comparison.replay.turn, comparison.original
    every, kept, divergence = rows.rows_of(comparison), comparison.kept, comparison.divergence
    context = {
        "title": _("Replay of %(agent)s %(reference)s")
        % _names((original or comparison.replay).turn),
        "comparison": comparison,
        "turn": turn,
        "source": original.turn if original else None,
        "sides": [each for each in (original, comparison.replay) if each],
        "original_label": _("Original") if original else _("Script"),
        "kept": every[:kept],
        "rows": every[kept:],
        "divergence": None if divergence is None else every[divergence],
        "counts": rows.counts_of(comparison),
        "outputs": rows.outputs_of(comparison),
        "diff": rows.definitions_of(comparison),
        "socket": f"/ws/turns/{turn.pk}?after={turn.last_seq}",
        **(_replays(original.turn, request.user) if original else {}),
    }
    return render(request, "console/replays/compare.html", context)


def _names(turn: AgentTurn) -> dict[str, str]:
    return {"agent": turn.version.agent.title, "reference": turn.reference}


def _replays(source: AgentTurn, user: User) -> dict[str, object]:
    found = list(replays_of(source, user)[: REPLAYS_LISTED + 1])
    return {"replays": found[:REPLAYS_LISTED], "has_more_replays": len(found) > REPLAYS_LISTED}
