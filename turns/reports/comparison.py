"""A replay beside the turn that it was made from, step by step."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile
from uuid import UUID

from django.utils.translation import gettext as _

from approvals.models import User
from tools.base.errors import NotFound
from tools.base.limits import limits
from tools.base.text import shorten
from turns.actions.lookups import find_turn, require_operator
from turns.engine.recording import NOT_RECORDED
from turns.engine.results import NO_PREVIEW, PREVIEW_CHARACTERS, as_json, readable
from turns.models import AgentPlanItem, AgentTurn, ItemKind, Replay
from turns.models.item import MODEL_CALLS
from turns.models.replay import RecordedStep
from turns.providers.interface import CONTEXT_FULL
from turns.reports.alignment import DIFFERENT, Likeness, Pair, pairs_of

ITEM_FIELDS = {
    *("ordinal", "kind", "tool", "proposed_text", "arguments_text", "status"),
    *("result_text", "artifact_id", "error", "error_code"),
}


@dataclass(frozen=True)
class Side:
    turn: AgentTurn
    models: list[str]
    """Those that were really asked."""
    compactions: int
    unrecorded: int
    """Its steps that the record had no result for. They make its outcome say little."""
    cost_from_fork: Decimal | None
    """Of its own model calls that the replay did not keep. None if a price is unknown."""

    @classmethod
    def of(cls, turn: AgentTurn, items: Sequence[AgentPlanItem], from_ordinal: int) -> "Side":
        calls = [each for each in items if each.kind in MODEL_CALLS and each.attempts]
        costs = [each.cost for each in calls if each.ordinal >= from_ordinal]
        return cls(
            turn,
            list(dict.fromkeys(each.model for each in calls)),
            sum(each.kind == ItemKind.COMPACTION for each in calls),
            sum(each.error_code == NOT_RECORDED for each in items),
            None if None in costs else sum(filter(None, costs), Decimal(0)),
        )

    @property
    def prompt(self) -> str:
        own = self.turn.brief.prompt
        return self.turn.version.prompt if own is None else own


@dataclass(frozen=True)
class Comparison:
    original: Side | None
    """None: the replay was made from a script alone."""
    replay: Side
    from_ordinal: int
    pairs: list[Pair]
    is_erased: bool

    @property
    def kept(self) -> int:
        """How many pairs at the start lie before the fork."""

        def is_kept(pair: Pair) -> bool:
            before = pair.original is not None and pair.original.item.ordinal < self.from_ordinal
            return before and pair.likeness == Likeness.SAME

        return len(list(takewhile(is_kept, self.pairs)))

    @property
    def divergence(self) -> int | None:
        """The index of the first pair that differs."""
        return next((at for at, each in enumerate(self.pairs) if each.likeness in DIFFERENT), None)

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(each.likeness for each in self.pairs)
        return {each.value: found[each] for each in Likeness}

    @property
    def is_output_same(self) -> bool | None:
        if self.original is None or self.is_erased or not self.replay.turn.has_ended:
            return None
        return self.original.turn.output_text == self.replay.turn.output_text


def compare(replay_id: UUID, user: User) -> Comparison:
    turn, to = find_turn(replay_id, user), _("compare a replay")
    require_operator(turn, user, to=to)
    if (made := Replay.objects.filter(turn=turn).defer("script_text").first()) is None:
        raise NotFound(_("This turn is no replay, so it has nothing to be compared with."))
    source = find_turn(made.source_id, user) if made.source_id else None
    if source:
        require_operator(source, user, to=to)
    is_erased = any(each.session.erased_at for each in (turn, source) if each)
    new = list(turn.items.all())
    old = list(source.items.all()) if source else list(map(_as_item, made.script.steps))
    left_out = _kinds_left_out(old, is_script=source is None)
    pairs = pairs_of(_compared(old, left_out), _compared(new, left_out), has_ended=turn.has_ended)
    return Comparison(
        Side.of(source, old, made.from_ordinal) if source else None,
        Side.of(turn, new, 1),
        made.from_ordinal,
        [] if is_erased else pairs,
        is_erased,
    )


def _kinds_left_out(old: Sequence[AgentPlanItem], *, is_script: bool) -> set[str]:
    """When a prompt is compacted is no choice of the agent's. A script may hold only calls."""
    unrecorded = {ItemKind.MODEL, ItemKind.PROMPT} - {each.kind for each in old}
    return {ItemKind.COMPACTION, *(unrecorded if is_script else ())}


def _compared(items: Sequence[AgentPlanItem], left_out: Collection[str]) -> list[AgentPlanItem]:
    return [i for i in items if i.kind not in left_out and i.error_code != CONTEXT_FULL]


def _as_item(step: RecordedStep) -> AgentPlanItem:
    """With no more of its result than the item that it was recorded from would show."""
    item = AgentPlanItem(**step.model_dump(include=ITEM_FIELDS, exclude_defaults=True))
    item.pk = None
    if step.is_sensitive:
        item.result_text = NO_PREVIEW
    elif step.kind != ItemKind.MODEL and len(step.result_text) > limits().inline_result_bytes:
        item.result_text = as_json(shorten(readable(step.result_text), PREVIEW_CHARACTERS))
    return item
