"""A comparison as the page lays it out."""

from copy import copy
from dataclasses import dataclass

from agentops.console.replays.marking import Fields, Pieces, marked_fields, marked_texts
from agentops.presenting.agents import differences
from turns.engine.recording import NOT_RECORDED
from turns.models import AgentPlanItem, AgentVersion, ItemKind
from turns.reports.alignment import Likeness, Pair, Step
from turns.reports.comparison import Comparison, Side

STEP_ROOM, OUTPUT_ROOM = 600, 12_000
"""In characters: for one value of a step, and for a turn's output."""
LOOKS = {
    Likeness.SAME: ("quiet", "="),
    Likeness.CHANGED: ("waiting", "~"),
    Likeness.ADDED: ("good", "+"),
    Likeness.MISSING: ("bad", "\N{MINUS SIGN}"),
    Likeness.AHEAD: ("quiet", "…"),
}


@dataclass(frozen=True)
class Cell:
    item: AgentPlanItem
    title: str
    arguments: Fields
    result: Fields
    is_withheld: bool

    @property
    def is_unrecorded(self) -> bool:
        return self.item.error_code == NOT_RECORDED

    @property
    def is_result_marked(self) -> bool:
        return any(differs for field in self.result.shown for _text, differs in field.pieces)

    @property
    def is_reply(self) -> bool:
        return self.item.kind == ItemKind.MODEL


@dataclass(frozen=True)
class Row:
    number: int
    likeness: Likeness
    original: Cell | None
    replay: Cell | None
    is_divergence: bool

    @property
    def look(self) -> tuple[str, str]:
        return LOOKS[self.likeness]


@dataclass(frozen=True)
class Count:
    likeness: Likeness
    count: int

    @property
    def look(self) -> tuple[str, str]:
        return LOOKS[self.likeness]


def rows_of(comparison: Comparison) -> list[Row]:
    divergence = comparison.divergence
    return [
        Row(at + 1, pair.likeness, *_cells(pair), is_divergence=at == divergence)
        for at, pair in enumerate(comparison.pairs)
    ]


def counts_of(comparison: Comparison) -> list[Count]:
    return [Count(Likeness(name), count) for name, count in comparison.counts.items() if count]


def outputs_of(comparison: Comparison) -> tuple[Pieces, Pieces]:
    """Nothing is marked until both have something to say."""
    new = comparison.replay.turn.output_text
    old = comparison.original.turn.output_text if comparison.original else ""
    if old and new:
        return marked_texts(old, new, room=OUTPUT_ROOM)
    return marked_texts(old, old, room=OUTPUT_ROOM)[0], marked_texts(new, new, room=OUTPUT_ROOM)[0]


def definitions_of(comparison: Comparison) -> differences.Comparison | None:
    """How the two agents differ as they were run, if they do."""
    if comparison.original is None or comparison.is_erased:
        return None
    found = differences.compare(_as_run(comparison.original), _as_run(comparison.replay))
    return found if found.settings or found.prompt or found.output_schema else None


def _as_run(side: Side) -> AgentVersion:
    version = copy(side.turn.version)
    version.prompt = side.prompt
    return version


def _cells(pair: Pair) -> tuple[Cell | None, Cell | None]:
    old, new = pair.original, pair.replay
    if old and new and pair.likeness == Likeness.CHANGED:
        arguments = marked_fields(old.arguments, new.arguments, room=STEP_ROOM)
        results = _plain(old.result), _plain(new.result)
        if old.item.status == new.item.status and new.item.recorded_as != old.item.ordinal:
            results = marked_fields(old.result, new.result, room=STEP_ROOM)
        return _cell(old, arguments[0], results[0]), _cell(new, arguments[1], results[1])
    return _unmarked(old), _unmarked(new)


def _unmarked(step: Step | None) -> Cell | None:
    return _cell(step, _plain(step.arguments), _plain(step.result)) if step else None


def _cell(step: Step, arguments: Fields, result: Fields) -> Cell:
    """Named by its tool, since only a step that really ran has a summary of its arguments."""
    title = step.item.tool or step.item.get_kind_display()
    return Cell(step.item, title, arguments, result, step.is_withheld)


def _plain(value: object) -> Fields:
    return marked_fields(value, value, room=STEP_ROOM)[0]
