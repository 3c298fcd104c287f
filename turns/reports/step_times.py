"""A turn's time, shared out among its steps."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from turns.models import AgentEvent
from turns.reports.phases import Aside, Part, Phase, Span


def step_times(
    events: Sequence[AgentEvent], spans: Sequence[Span], *, unsettled: Collection[int]
) -> dict[int, dict[Part, float]]:
    """Seconds by ordinal and phase. A wait counts once, for the earliest step still open."""
    ordinals = {each.seq: ordinal for each in events if (ordinal := each.data.get("ordinal"))}
    first = {ordinal: seq for seq, ordinal in reversed(ordinals.items())}
    last = {ordinal: seq for seq, ordinal in ordinals.items()}
    in_order = sorted(first)

    def waiting_at(seq: int) -> int | None:
        still_open = (each for each in in_order if last[each] >= seq or each in unsettled)
        return next((each for each in still_open if first[each] <= seq), None)

    times: dict[int, dict[Part, float]] = defaultdict(lambda: defaultdict(float))
    for span in spans:
        if span.part in (Phase.ENGINE, Aside.TASKS):  # Tasks overlap, and each has its own time.
            continue
        is_call = span.phase in (Phase.MODEL, Phase.TOOL)
        if ordinal := ordinals.get(span.seq) if is_call else waiting_at(span.seq):
            times[ordinal][span.part] += span.seconds
    return times
