"""The sets, one set, and one run."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm
from agentops.console.evals.wording import cost_change, line_of, summary_of, version_of
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting.paging import page_of
from approvals.models import Role, User
from turns.evals import offers
from turns.evals.lookups import CONTENT, find_run, find_set, visible_runs, visible_sets
from turns.evals.runs import cancel_run, start_run
from turns.evals.scores import KINDS, results_of, score_of, scores_of
from turns.models import AgentKind, AgentVersion
from turns.models.evaluation import EvalRun, EvalSet, Trend, Verdict

MOST_VERSIONS = 30
LATEST_RUNS = 5
FIGURES = {
    "passed": Verdict.PASSED,
    "failed": Verdict.FAILED,
    "errors": Verdict.ERROR,
    "regressed": Trend.REGRESSED,
    "fixed": Trend.FIXED,
    "still_failing": Trend.STILL_FAILING,
    "new": Trend.NEW,
}


class RunForm(ActionForm):
    version = forms.TypedChoiceField(label=gettext_lazy("Version"), coerce=int)
    model = forms.CharField(
        label=gettext_lazy("Another model"),
        help_text=gettext_lazy("As provider/model. Leave it empty for the version's own."),
        required=False,
    )

    def __init__(self, data: Any, cases: EvalSet, user: User) -> None:
        super().__init__(data)
        self._cases, self._user = cases, user
        self._versions = {each.pk: each for each in _runnable(cases, user)}
        choices = [(key, version_of(each)) for key, each in self._versions.items()]
        self.fields["version"].choices = choices  # type: ignore[attr-defined]

    def start(self, version: int, model: str) -> EvalRun:
        number = self._versions[version].number
        draft = None if number else version
        return start_run(
            self._cases.pk, actor=self._user, version=number or None, draft=draft, model=model
        )


def _runnable(cases: EvalSet, user: User) -> list[AgentVersion]:
    published = list(cases.agent.history.only("agent", "number", "kind")[:MOST_VERSIONS])
    if published[0].kind == AgentKind.PLAYBOOK:
        return published[:1]
    drafts = cases.agent.versions.filter(number=0, author=user).order_by("-pk")
    return [published[0], *(drafts[:1] if user.has_role(Role.ADMIN) else []), *published[1:]]


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    runs = visible_runs(request.user)
    latest = runs.filter(set=OuterRef("pk")).order_by("-created_at").values("pk")[:1]
    sets = visible_sets(request.user).annotate(count=Count("cases"), latest=Subquery(latest))
    listed = list(sets.filter(count__gt=0).order_by("agent__name", "name"))
    scores = scores_of(list(runs.filter(pk__in=[each.latest for each in listed])))
    summaries = {score.run.set_id: summary_of(score) for score in scores}
    context = {
        "title": _("Evaluations"),
        "sets": [(each, summaries.get(each.pk)) for each in listed],
        "page": page_of(offers.offers_for(request.user), request),
        "days": offers.DAYS,
    }
    return render(request, "console/evals/overview.html", context)


@screen("GET", "POST")
def show_set(request: SignedInRequest, key: UUID) -> HttpResponse:
    cases = find_set(key, request.user)
    form = RunForm(posted(request), cases, request.user)
    if run := form.send(form.start):
        return redirect("admin:eval_run", run.pk)
    runs = list(
        visible_runs(request.user).filter(set=cases).order_by("-created_at")[: LATEST_RUNS + 1]
    )
    listed = cases.cases.select_related("author").defer(*CONTENT).order_by("name")
    context = {
        "title": f"{cases.agent.title} / {cases.name}",
        "cases": cases,
        "form": form,
        "page": page_of(listed, request),
        "summaries": list(map(summary_of, scores_of(runs[:LATEST_RUNS]))),
        "has_more_runs": len(runs) > LATEST_RUNS,
    }
    return render(request, "console/evals/set.html", context, status=form.status)


@screen("GET")
def show_runs(request: SignedInRequest, key: UUID) -> HttpResponse:
    cases = find_set(key, request.user)
    page = page_of(visible_runs(request.user).filter(set=cases).order_by("-created_at"), request)
    summaries = list(map(summary_of, scores_of(page.rows)))
    context = {"title": _("Runs"), "cases": cases, "page": page, "summaries": summaries}
    return render(request, "console/evals/runs.html", context)


@screen("GET")
def show_run(request: SignedInRequest, key: UUID) -> HttpResponse:
    run = find_run(key, request.user)
    score, results = score_of(run), results_of(run)
    shown = asked if (asked := request.GET.get("show", "")) in FIGURES else ""
    page = page_of(results.filter(KINDS[shown]) if shown else results, request)
    figures = [(name, each.label, getattr(score, name)) for name, each in FIGURES.items()]
    context = {
        **summary_of(score),
        "title": _("Run %(reference)s") % {"reference": run.reference},
        "cases": run.set,
        "figures": [each for each in figures if each[2]],
        "shown": shown,
        "page": page,
        "lines": list(map(line_of, page.rows)),
        "cost_change": cost_change(score.cost_change),
        "is_operator": (is_operator := request.user.has_role(Role.OPERATOR)),
        "may_see_replays": is_operator or run.actor == request.user,
    }
    return render(request, "console/evals/run.html", context)


@screen("POST")
def cancel(request: SignedInRequest, key: UUID) -> HttpResponse:
    cancel_run(key, actor=request.user)
    messages.success(request, _("Cancelled. The cases that were judged keep their results."))
    return redirect("admin:eval_run", key)
