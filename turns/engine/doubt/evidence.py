"""What we learn about an unknown attempt after its worker has lost the turn."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Prefetch, QuerySet

from tools.base import clock
from tools.base.database import keep_trying
from turns.engine.events import digest, record
from turns.engine.files import keep_made_files
from turns.engine.locks import changing
from turns.engine.results import Result
from turns.engine.scheduling import wake
from turns.models import AgentEvent, AgentPlanItem, AgentTurn, Event, ItemStatus, UnknownAttempt


@dataclass(frozen=True)
class Report:
    """What an attempt said in the end: a result, or an error."""

    result: Result | None = None
    error: str = ""


def keep_late_report(turn_id: UUID, item_id: UUID, number: int, report: Report) -> None:
    """For a worker without a lease. It adds evidence, and leaves the verdict to the next one."""
    keep_trying(lambda: _learn(turn_id, item_id, number, report))


def unended_workers() -> set[str]:
    return set(UnknownAttempt.objects.filter(ended_at=None).values_list("worker", flat=True))


def note_death(worker: str) -> None:
    """This process is known to be dead, so none of its attempts can still be running."""
    unended = UnknownAttempt.objects.filter(worker=worker, ended_at=None)
    for turn_id, item_id, number in unended.values_list("item__turn", "item", "number"):
        _learn(turn_id, item_id, number, None)


def late_result(item: AgentPlanItem) -> Result | None:
    """What an attempt at this same action returned after we had given up on it."""
    if not item.grant_id:
        return None
    reported = item.unknown_attempts.filter(grant=item.grant_id).exclude(late_result_text="")
    late = reported.first()
    return Result(late.late_result_text, late.late_code, late.late_error) if late else None


def with_evidence(items: QuerySet[AgentPlanItem]) -> QuerySet[AgentPlanItem]:
    """Loads the unknown attempts, and all that `last_finding` reads."""
    findings = AgentEvent.objects.filter(type=Event.DOUBT_REMAINS)
    return items.select_related("turn__version__agent", "turn__owner").prefetch_related(
        "unknown_attempts", Prefetch("turn__events", findings, to_attr="findings")
    )


def last_finding(item: AgentPlanItem) -> AgentEvent | None:
    """Why the latest look left the doubt. The item must come from `with_evidence`."""
    findings: list[AgentEvent] = vars(item.turn)["findings"]
    return next((each for each in findings[::-1] if each.data["ordinal"] == item.ordinal), None)


def attempts_were(item: AgentPlanItem, quality: str) -> bool:
    """Whether the tool was `idempotent`, or `findable`, at each attempt that is still in doubt."""
    intents = AgentEvent.objects.filter(turn=item.turn_id, type=Event.TOOL_STARTED)
    unknown = item.unknown_attempts.filter(started_at__gte=item.doubted_since)
    numbers = set(unknown.values_list("number", flat=True))
    own = [data for data in (each.data for each in intents) if data["ordinal"] == item.ordinal]
    return all(data.get(quality) for data in own if data["attempt"] in numbers)


def _learn(turn_id: UUID, item_id: UUID, number: int, report: Report | None) -> None:
    with changing(turn_id) as turn:
        attempts = UnknownAttempt.objects.select_related("item")
        attempt = attempts.filter(item=item_id, number=number, ended_at=None).first()
        if attempt is None:
            return
        attempt.ended_at, item = clock.now(), attempt.item
        if report:
            _take_down(turn, attempt, report)
        else:
            record(turn, Event.ATTEMPT_ENDED, item=item, attempt=number)
        attempt.save()
        if item.status == ItemStatus.IN_DOUBT and not turn.has_ended:
            item.retry_at = clock.now()
            item.save(update_fields=["retry_at"])
        if not item.is_settled:
            wake(turn)


def _take_down(turn: AgentTurn, attempt: UnknownAttempt, report: Report) -> None:
    result = report.result
    attempt.late_error = result.problem if result else report.error
    if result:
        attempt.late_result_text, attempt.late_code = result.text, result.code
        keep_made_files(turn, attempt.item, result.files)  # Only this process has them.
    record(
        turn,
        Event.LATE_RESULT,
        item=attempt.item,
        note=attempt.late_error,
        attempt=attempt.number,
        result_digest=digest(turn, result.text) if result else None,
    )
