"""Keeping the database's cases in step with the home's files. A case with a file is read-only."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from approvals.models import Change
from tools.base.errors import Conflict
from turns.evals.cases import discard, lock_set, note
from turns.models import Agent, AgentTurn, Erasure, SessionContext
from turns.models.evaluation import EvalCase


@dataclass(frozen=True)
class CaseFile:
    file: str
    agent: Agent
    set_name: str
    name: str
    turn_id: UUID | None
    columns: dict[str, str]


@transaction.atomic
def file_cases(files: Sequence[CaseFile], among: QuerySet[EvalCase]) -> list[EvalCase]:
    """`among` are the cases whose files were looked for. Return those that the console got back.

    A case that a person saved outlives its file, which may only be missing from this checkout.
    """
    kept = [_store(each).pk for each in files]
    returned = []
    for case in among.exclude(file="").exclude(pk__in=kept):
        if case.author_id:
            hand_over(case, "", {})
            returned.append(case)
        else:
            discard(case, None)
    return returned


@transaction.atomic
def hand_over(case: EvalCase, file: str, columns: dict[str, str]) -> None:
    """To a file, or with none to the console. It is the same case, so it keeps its baseline."""
    EvalCase.objects.filter(pk=case.pk).update(file=file, **columns)
    note(Change.CASE_CHANGED, case, None)


def _store(given: CaseFile) -> EvalCase:
    source = _source(given)
    cases = lock_set(given.agent, given.set_name)
    columns = given.columns
    place: dict[str, object] = {"name": given.name, "file": given.file, "source_turn": source}
    case = cases.cases.filter(name__iexact=given.name).first()
    if case is None:
        case = cases.cases.create(**place, **columns)
        note(Change.CASE_SAVED, case, None)
        return case
    is_revised = any(getattr(case, name) != value for name, value in columns.items())
    if not case.file and (source is None or case.source_turn != source):
        raise Conflict(f"{given.file}: The console has another case of that name. Rename one.")
    # A file that loses its `turn` line must not hide the case from that turn's erasure.
    place["source_turn"] = source or case.source_turn
    if is_revised or any(getattr(case, name) != value for name, value in place.items()):
        for name, value in {**place, **columns}.items():
            setattr(case, name, value)
        case.revision += is_revised
        case.save()
        note(Change.CASE_CHANGED, case, None)
    return case


def _source(given: CaseFile) -> AgentTurn | None:
    """None in another installation, such as CI's."""
    turns = AgentTurn.objects.filter(version__agent=given.agent, is_replay=False)
    if given.turn_id is None or (turn := turns.filter(pk=given.turn_id).first()) is None:
        return None
    session = SessionContext.objects.select_for_update(no_key=True).get(pk=turn.session_id)
    if not session.erased_at:
        return turn
    if (
        session.erasure_id
        and Erasure.objects.filter(pk=session.erasure_id, is_expiry=True).exists()
    ):
        return None  # Nobody asked for it to go, and the file is the team's to keep.
    raise Conflict(f"{given.file}: The turn that it copies was erased. Delete this file too.")
