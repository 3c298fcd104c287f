"""Work cards as CSV, a row for each turn. Headers and codes are never translated."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from tools.base.secrets import masked
from tools.base.spreadsheet import Cell, csv_file
from tools.base.text import shorten
from turns.models import AgentTurn
from turns.reports.card import TaskChange, WorkCard, cards_of
from turns.reports.plan import Entry
from turns.reports.sources import CardStep

PAGE = 200
LONGEST_CELL = 32_000
"""Excel breaks a row at a cell of more than 32,767 characters."""

COLUMNS: dict[str, Callable[[WorkCard], Cell]] = {
    "reference": lambda card: card.turn.reference,
    "agent": lambda card: card.turn.version.agent.name,
    "trial": lambda card: "yes" if card.turn.version.is_trial else "no",
    "task": lambda card: "yes" if card.turn.parent_id else "no",
    "replay": lambda card: "yes" if card.turn.is_replay else "no",
    "status": lambda card: card.turn.status,
    "outcome": lambda card: card.turn.outcome,
    "requester": lambda card: card.turn.requester.username,
    "submitted_at": lambda card: _time(card.turn.created_at),
    "message": lambda card: _lines([card.turn.message]),
    "input": lambda card: _lines([card.turn.input_text] if card.turn.input else []),
    "steps_done": lambda card: _lines(map(_step, card.done)),
    "steps_open": lambda card: _lines(map(_step, card.unsettled)),
    "task_changes": lambda card: _lines(map(_task_change, card.task_changes)),
    "announced_plan": lambda card: _lines(map(_entry, card.plan)),
    "with": lambda card: card.holder,
    "must_decide": lambda card: card.must_decide,
    "next_action": lambda card: str(card.next_action.label),
    "next_at": lambda card: _time(card.next_at),
    "deadline": lambda card: _time(card.turn.deadline),
    "cost_usd": lambda card: _cost(card.turn.cost),
    "cost_with_tasks_usd": lambda card: _cost(card.tree.cost),
    "owner": lambda card: card.turn.owner.username,
    "updated_at": lambda card: _time(card.updated_at),
    "id": lambda card: str(card.turn.pk),
}


def as_csv(turns: QuerySet[AgentTurn]) -> Iterator[bytes]:
    """The turns are chosen now, so that one that changes meanwhile is neither lost nor doubled."""
    turn_ids = list(turns.values_list("pk", flat=True))
    language = translation.get_language()  # The pages are made after the view has returned.
    pages = (_page(turn_ids[at : at + PAGE], language) for at in range(0, len(turn_ids), PAGE))
    return csv_file(COLUMNS, pages)


def _page(turn_ids: list[UUID], language: str | None) -> list[list[Cell]]:
    turns = AgentTurn.objects.select_related("version__agent", "requester", "owner")
    found = turns.defer("output_text", "version__prompt").in_bulk(turn_ids)
    with translation.override(language):
        cards = cards_of([found[each] for each in turn_ids if each in found])
        return [[cell(card) for cell in COLUMNS.values()] for card in cards]


def _step(step: CardStep) -> str:
    notes = [
        step.status_in_words,
        step.source_in_words,
        _("Untrusted source") if step.is_untrusted else "",
        step.permission_in_words,
    ]
    told = " | ".join(filter(None, notes))
    return f"{step.item.ordinal}. [{told}] {_one_line(str(step.item))}"


def _task_change(change: TaskChange) -> str:
    return f"{change.task.turn.reference} {_step(change.step)}"


def _cost(cost: Decimal | None) -> Decimal | None:
    return None if cost is None else cost.normalize()


def _entry(entry: Entry) -> str:
    return f"[{entry.tick.label}] {_one_line(entry.text)}"


def _one_line(text: str) -> str:
    """It comes last on its line, so that outside text can pass for no step and no verdict."""
    return shorten(" ".join(masked(text).split()), 300)


def _lines(lines: Iterable[str]) -> str:
    return shorten(masked("\n".join(lines)), LONGEST_CELL)


def _time(moment: datetime | None) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else ""
