"""Keeping a turn as a case, and changing or removing one."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, User
from tools.base.errors import Conflict, FieldError, Forbidden, Invalid
from tools.declaration.tool import NAME
from turns.actions.lookups import find_turn
from turns.actions.replay import fork_refusal
from turns.context.scripts import script_of
from turns.evals.advancing import stop_replay
from turns.evals.expectations import Expectations
from turns.evals.lookups import find_case, may_read_history, require_evaluator
from turns.evals.suggesting import suggest
from turns.models import Agent, AgentTurn, SessionContext
from turns.models.evaluation import EvalCase, EvalSet, Verdict

FIRST_SET = "main"


def find_source(turn_id: UUID, actor: User) -> AgentTurn:
    """A turn of which this person may make a case."""
    turn = find_turn(turn_id, actor)
    require_evaluator(actor)
    if not Agent.objects.within_reach_of(actor).filter(pk=turn.version.agent_id).exists():
        message = _("Only operators and admins in this agent's team can save a case for it.")
        raise Forbidden(message, code="not_your_team")
    if turn.version.agent.is_draft:
        raise Conflict(_("Publish this agent before you save cases for it."), code="not_published")
    if turn.is_replay:
        raise Conflict(_("This is a replay. Save the turn that it replays."), code="is_replay")
    if not turn.has_ended:
        raise Conflict(_("Only a turn that has ended can be saved as a case."), code="not_ended")
    _require_unerased(turn.session)
    if refusal := fork_refusal(turn):
        raise refusal
    return turn


def usual_name(turn: AgentTurn) -> str:
    return f"turn-{turn.reference.lower()}"


@transaction.atomic
def save_case(
    turn_id: UUID,
    *,
    actor: User,
    set_name: str = FIRST_SET,
    name: str | None = None,
    expectations: Expectations | None = None,
    with_history: bool = True,
) -> EvalCase:
    """The history is left out for someone who may not read it. Sent twice, it saves one case."""
    turn = find_source(turn_id, actor)
    name = usual_name(turn) if name is None else name
    _check_names(set_name=set_name, name=name)
    # Under this lock, an erasure either comes first or finds the case.
    _require_unerased(SessionContext.objects.select_for_update(no_key=True).get(pk=turn.session_id))
    cases = lock_set(turn.version.agent, set_name)
    expected = (expectations or suggest(turn)).text
    if same := cases.cases.filter(name=name, source_turn=turn, expectations_text=expected).first():
        return same
    _require_free(cases, name)
    script = script_of(turn)
    if not (with_history and may_read_history(turn, actor)):
        script.history = []
    case = cases.cases.create(
        name=name,
        source_turn=turn,
        message=turn.message,
        input_text=turn.input_text,
        brief_text=turn.brief_text,
        script_text=script.model_dump_json(),
        expectations_text=expected,
        author=actor,
    )
    note(Change.CASE_SAVED, case, actor)
    return case


@transaction.atomic
def change_case(
    case_id: UUID,
    *,
    actor: User,
    seen_version: int,
    expectations: Expectations,
    name: str | None = None,
) -> EvalCase:
    """`seen_version` is the case's revision that the change began from."""
    case = _editable(case_id, actor)
    name = case.name if name is None else name
    is_revised = expectations != expectations_of(case)
    if not is_revised and name == case.name:
        return case
    if seen_version != case.revision:
        message = _("Someone changed this case after you opened it. Nothing was saved.")
        raise Conflict(message, code="case_changed")
    _check_names(name=name)
    _require_free(lock_set(case.set.agent, case.set.name), name, but=case)
    case.name, case.expectations_text = name, expectations.text
    case.revision += is_revised
    case.save()
    note(Change.CASE_CHANGED, case, actor)
    return case


@transaction.atomic
def remove_case(case_id: UUID, *, actor: User) -> EvalSet:
    case = _editable(case_id, actor)
    discard(case, actor)
    return case.set


def discard(case: EvalCase, actor: User | None) -> None:
    under_way = case.results.filter(verdict=Verdict.PENDING).values_list("replay", flat=True)
    for replay_id in filter(None, under_way):
        stop_replay(replay_id, "Its case was removed.", actor)  # Not translated: it is stored.
    note(Change.CASE_REMOVED, case, actor)
    case.delete()


def expectations_of(case: EvalCase) -> Expectations:
    return Expectations.model_validate_json(case.expectations_text)


def note(change: Change, case: EvalCase, actor: User | None) -> None:
    """By id, since the trail is never erased and a name may be a customer's."""
    record_change(
        change,
        str(case.pk),
        actor=actor,
        agent=case.set.agent.name,
        set=str(case.set_id),
        turn=str(case.source_turn_id or ""),
        version=case.revision,
    )


def lock_set(agent: Agent, name: str) -> EvalSet:
    """Names become those of files, so two may not differ only in letter case."""
    sets = EvalSet.objects.select_for_update(no_key=True).filter(agent=agent)
    return sets.filter(name__iexact=name).first() or sets.get_or_create(agent=agent, name=name)[0]


def name_fault(name: str) -> str:
    if NAME.fullmatch(name) and not name.startswith(("_", "-")):
        return ""
    return _("Use 1 to 64 ASCII letters, digits, _ or -, and begin with a letter or a digit.")


def _check_names(**names: str) -> None:
    faults = [FieldError((key,), name_fault(name)) for key, name in names.items()]
    if faults := [each for each in faults if each.message]:
        raise Invalid(fields=faults)


def _require_free(cases: EvalSet, name: str, but: EvalCase | None = None) -> None:
    if any(each != but for each in cases.cases.filter(name__iexact=name).only("pk", "set")):
        raise Invalid.field("name", _("This set already has a case of that name. Choose another."))


def _require_unerased(session: SessionContext) -> None:
    if session.erased_at:
        raise Conflict(_("This session was erased, so nothing is left to save."), code="erased")


def _editable(case_id: UUID, actor: User) -> EvalCase:
    case = find_case(case_id, actor, lock=True)
    if case.file:
        message = _("This case comes from %(file)s. Change or delete that file.")
        raise Conflict(message % {"file": case.file}, code="read_only")
    return case
