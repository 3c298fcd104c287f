"""The one reading that is a session's. It hangs on the turn that made the latest model call."""

import json
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db.models import Case, TextField, Value, When

from turns.models import AgentPlanItem, ItemKind, ItemStatus
from turns.reports.figures.measures import Entry, Measure


def growth_of(session_ids: Collection[UUID]) -> Iterator[Entry]:
    calls = AgentPlanItem.objects.filter(
        turn__session__in=session_ids,
        turn__version__number__gt=0,
        kind=ItemKind.MODEL,
        status=ItemStatus.COMMITTED,
    )
    reply = Case(
        When(attempts__gt=1, then="result_text"), default=Value(""), output_field=TextField()
    )
    rows = calls.annotate(reply=reply).order_by("turn__session", "ended_at", "ordinal")
    named = rows.values(
        "turn__session", "turn", "turn__version__agent", "ended_at", "input_tokens", "reply"
    )
    for _, of_session in groupby(named, key=lambda call: call["turn__session"]):
        first, *later = of_session
        if later and (at := later[-1]["ended_at"]):
            last = later[-1]
            about = (last["turn"], last["turn__version__agent"], Measure.GROWTH.value)
            yield Entry(*about, seq=0, at=at, value=_prompt_tokens(last) - _prompt_tokens(first))


def _prompt_tokens(call: Any) -> int:
    """An item's own count adds up every attempt that was billed. Its reply has the last one's."""
    usage = json.loads(call["reply"])["usage"] if call["reply"] else call
    return int(usage["input_tokens"])
