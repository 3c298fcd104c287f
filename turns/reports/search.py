"""Finding turns and requests by any id, or by a value in a message, an input or arguments."""

import json
import re
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet

from approvals.models import ApprovalRequest
from approvals.models.request import RequestQuerySet
from tools.base.database import ExistsForRow
from tools.base.text import storable
from turns.models import AgentPlanItem, AgentTurn, Artifact, ItemRequest, Question
from turns.models.references import ids_beginning
from turns.models.turn import TurnQuerySet

MANY = 2000
"""With more matches than this, reading the newest turns fills a page sooner than an index does."""
KINDS = {
    "request": Q(depth=0, is_replay=False),
    "task": Q(depth__gt=0),
    "real": Q(is_replay=False),
    "replay": Q(is_replay=True),
}


def search(turns: TurnQuerySet, words: str) -> TurnQuerySet:
    words = storable(words).strip()
    in_json = _in_json(words)
    asked = Q(message__icontains=words) | Q(input_text__icontains=in_json)
    calls = AgentPlanItem.objects.filter(arguments_text__icontains=in_json)
    # The text indexes hold only rows that have ended. The few others are read apart.
    by_text = [
        *(AgentTurn.objects.filter(asked, ended_at__isnull=each) for each in (False, True)),
        *(calls.filter(ended_at__isnull=each) for each in (False, True)),
    ]
    by_person = AgentTurn.objects.filter(requester__username__iexact=words)
    named = _turn_ids(*_by_id(words))
    if len(found := _turn_ids(by_person, *by_text)) <= MANY:
        return turns.filter(pk__in={*named, *found})
    called = Q(ExistsForRow(calls.filter(turn=OuterRef("pk"))))
    return turns.filter(asked | called | Q(requester__username__iexact=words) | Q(pk__in=named))


def search_requests(requests: RequestQuerySet, words: str) -> RequestQuerySet:
    words = storable(words).strip()
    by_text = Q(summary__icontains=words) | Q(target__icontains=words)
    by_text |= Q(arguments_text__icontains=_in_json(words))
    by_person = Q(requester__username__iexact=words)
    first, second = (
        ApprovalRequest.objects.filter(each).values("pk") for each in (by_text, by_person)
    )
    found = [row["pk"] for row in first.union(second, all=True)[: MANY + 1]]
    return requests.filter(Q(pk__in=found) if len(found) <= MANY else by_text | by_person)


def as_id(words: str) -> UUID | None:
    try:
        return UUID(words.strip())
    except ValueError:
        return None


def _in_json(words: str) -> str:
    return json.dumps(words, ensure_ascii=False)[1:-1]


def _by_id(words: str) -> Iterator[QuerySet[Any]]:
    turns = AgentTurn.objects
    yield turns.filter(session__key=words)
    yield turns.exclude(idempotency_key="").filter(idempotency_key=words)
    if ids := ids_beginning(words):
        yield turns.filter(pk__range=ids)
    if re.fullmatch("[0-9a-f]{64}", words.lower()):
        yield ItemRequest.objects.filter(request__action_hash=words.lower())
    if key := as_id(words):
        yield turns.filter(session=key)
        yield AgentPlanItem.objects.filter(pk=key)  # A step's id is its idempotency key.
        yield AgentPlanItem.objects.filter(grant=key)
        yield AgentPlanItem.objects.filter(pk__in=Question.objects.filter(pk=key).values("item"))
        yield ItemRequest.objects.filter(pk=key)
        yield Artifact.objects.filter(pk=key)


def _turn_ids(*sources: QuerySet[Any]) -> list[UUID]:
    """In one query, which stops once there are too many."""
    first, *others = (
        each.order_by().values_list("pk" if each.model is AgentTurn else "turn", flat=True)
        for each in sources
    )
    return list(first.union(*others, all=True)[: MANY + 1])
