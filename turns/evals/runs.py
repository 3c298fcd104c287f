"""Starting and cancelling a run."""

from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, User
from tools.base import clock
from tools.base.errors import Conflict, Invalid
from turns.actions.design import find_version
from turns.actions.drafts import find_draft
from turns.evals.advancing import call_the_judge, stop_replay
from turns.evals.lookups import find_run, find_set
from turns.models import AgentKind, AgentVersion
from turns.models.evaluation import EvalResult, EvalRun, EvalSet, RunStatus, Verdict
from turns.providers.naming import model_fault


@transaction.atomic
def start_run(
    set_id: UUID,
    *,
    actor: User,
    version: int | None = None,
    draft: int | None = None,
    model: str = "",
) -> EvalRun:
    """By default with the latest version. While it runs, asking for the same returns it."""
    cases = find_set(set_id, actor)
    if version and draft:
        raise Invalid.field("draft", _("Name a version or a draft, not both."))
    chosen = find_draft(draft, actor) if draft else find_version(cases.agent, version)
    if chosen.agent_id != cases.agent_id:
        raise Invalid.field("draft", _("That is a draft of another agent."))
    EvalSet.objects.select_for_update(no_key=True).get(pk=cases.pk)
    same = cases.runs.filter(status=RunStatus.RUNNING, actor=actor, version=chosen, model=model)
    return same.first() or begin(cases, chosen, actor=actor, model=model)


@transaction.atomic
def begin(cases: EvalSet, version: AgentVersion, *, actor: User, model: str = "") -> EvalRun:
    """The caller has checked that the actor may run this set with this version."""
    if model and (fault := model_fault(model, settings.PROVIDERS)):
        raise Invalid.field("model", fault)
    if version.kind == AgentKind.PLAYBOOK and version.pk != cases.agent.current_version_id:
        message = _("Only a playbook's current version can be run, as its old code is not kept.")
        raise Invalid.field("version", message)
    case_ids = list(cases.cases.order_by("name").values_list("pk", flat=True))
    if not case_ids:
        raise Conflict(_("This set has no cases. Save a turn as one first."), code="no_cases")
    run = cases.runs.create(version=version, model=model, actor=actor, case_count=len(case_ids))
    EvalResult.objects.bulk_create(EvalResult(run=run, case_id=each) for each in case_ids)
    call_the_judge()
    detail = {"run": str(run.pk), "set": str(cases.pk), "version": version.number, "model": model}
    record_change(
        Change.EVALUATION_STARTED, cases.agent.name, actor=actor, cases=len(case_ids), **detail
    )
    return run


def cancel_run(run_id: UUID, *, actor: User) -> EvalRun:
    run = abandon(find_run(run_id, actor).pk, actor)
    if run.status == RunStatus.FINISHED:
        raise Conflict(_("This run has already finished."), code="run_ended")
    return run


@transaction.atomic
def abandon(run_id: UUID, actor: User) -> EvalRun:
    """Cases that were judged keep their results."""
    run = EvalRun.objects.select_for_update(no_key=True).get(pk=run_id)
    if run.is_running:
        pending = run.results.filter(verdict=Verdict.PENDING)
        replay_ids = list(pending.exclude(replay=None).values_list("replay", flat=True))
        pending.update(verdict=Verdict.CANCELLED)
        for replay_id in replay_ids:
            # Not translated: it is stored.
            stop_replay(replay_id, "The evaluation was cancelled.", actor)
        run.status, run.ended_at, run.cancelled_by = RunStatus.CANCELLED, clock.now(), actor
        run.save()
    return run
