"""A session's conversation since its latest summary. What lies before that is not even read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db.models import Q

from turns.context import entries
from turns.context.attachments import Attachments
from turns.context.entries import Entry
from turns.context.restating import opening_of
from turns.models import AgentKind, AgentPlanItem, AgentTurn, ItemKind, ItemStatus, Summary
from turns.models.context import Place
from turns.providers.interface import CONTEXT_FULL, Block, Message

SPOILERS = ("refusal", "bad_request", CONTEXT_FULL)
"""A request that met one of these, and got no reply, would spoil every later prompt too."""
TURN_FIELDS = ("position", "message", "input_text", "brief_text", "version__kind")
ITEM_FIELDS = (
    *("turn", "ordinal", "kind", "status", "proposed_by", "model", "proposed_text"),
    *("arguments_text", "result_text", "artifact", "error", "error_code", "request__editor"),
)

Items = Sequence[AgentPlanItem]


class History:
    def __init__(self, turn: AgentTurn, *, seed: Sequence[Message] = (), own: bool = True) -> None:
        """Without its `own` summaries, it is as it was when the turn began."""
        self._turn, self.attachments = turn, Attachments(turn.session)
        summaries = Summary.objects.filter(session=turn.session_id).select_related("item")
        if not own:
            summaries = summaries.filter(item__turn__position__lt=turn.position)
        self.summary = summaries.last()
        self._cut: Place = self.summary.place if self.summary else (0, 0)
        self._made: dict[Place, Entry] = {}
        began = None if own else turn.started_at
        self.opening: list[Block] = opening_of(turn.session, self.summary, before=began)
        self.earlier = [each for each in entries.seeded(seed) if each.place > self._cut]
        for earlier, items in self._earlier_turns():
            self.earlier += self._entries_of(earlier, items)

    def entries(self, items: Items) -> list[Entry]:
        """With the turn's own steps. Each reply among them must have all its results."""
        return [*self.earlier, *self._entries_of(self._turn, items)]

    def _earlier_turns(self) -> Iterator[tuple[AgentTurn, Items]]:
        since = Q(position__gte=self._cut[0], position__lt=self._turn.position)
        turns = AgentTurn.objects.filter(since, session=self._turn.session_id)
        turns = turns.exclude(started_at=None).select_related("version").only(*TURN_FIELDS)
        if not (found := list(turns.order_by("position"))):
            return
        said = Q(kind__in=[ItemKind.PROMPT, ItemKind.MODEL]) | Q(proposed_by__isnull=False)
        rows = AgentPlanItem.objects.filter(said, turn__in=turns.values("pk"))
        items: dict[UUID, list[AgentPlanItem]] = defaultdict(list)
        for item in rows.select_related("request").only(*ITEM_FIELDS):
            items[item.turn_id].append(item)
        yield from ((turn, items[turn.pk]) for turn in found)

    def _entries_of(self, turn: AgentTurn, items: Items) -> Iterator[Entry]:
        calls: dict[int | None, list[AgentPlanItem]] = defaultdict(list)
        for item in items:
            calls[item.proposed_by].append(item)
        talks = _talks(turn, items)
        for prompt, asked in talks:
            replies = [each for each in asked if each.status == ItemStatus.COMMITTED]
            is_current = turn is self._turn and asked is talks[-1][1]
            if asked and not replies and asked[-1].error_code in SPOILERS and not is_current:
                continue
            if (place := (turn.position, prompt.ordinal if prompt else 0)) > self._cut:
                yield self._made.get(place) or self._keep(
                    entries.request(turn, prompt, self.attachments)
                )
            for reply in replies:
                if (place := (turn.position, reply.ordinal)) > self._cut:
                    yield self._made.get(place) or self._keep(
                        entries.exchange(turn, reply, calls[reply.ordinal])
                    )

    def _keep(self, entry: Entry) -> Entry:
        self._made[entry.place] = entry
        return entry


def _talks(turn: AgentTurn, items: Items) -> list[tuple[AgentPlanItem | None, list[AgentPlanItem]]]:
    """Each request, as its `run.prompt` or None for the turn's own, with its model calls."""
    talks: list[tuple[AgentPlanItem | None, list[AgentPlanItem]]] = []
    if turn.kind == AgentKind.MODEL:
        talks.append((None, []))
    for item in items:
        if item.kind == ItemKind.PROMPT:
            talks.append((item, []))
        elif item.kind == ItemKind.MODEL:
            talks[-1][1].append(item)
    return talks
