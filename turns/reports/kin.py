"""What lies above a task. Who may see only the task is told nothing of it."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum, UUIDField
from django.db.models.functions import Coalesce

from approvals.models import User
from turns.models import AgentTurn, Wait
from turns.models.turn import TurnQuerySet

ON_A_PERSON = (Wait.APPROVAL, Wait.ANSWER, Wait.OPERATOR)


@dataclass(frozen=True)
class Spending:
    """Of a request and all its tasks, which share one budget."""

    tasks: int
    tokens: int
    cost: Decimal | None


@dataclass(frozen=True)
class Kin:
    """Each is None if there is none, or if the viewer may not see it."""

    parent: AgentTurn | None
    root: AgentTurn | None
    family: Spending | None


def kin_of(turns: Collection[AgentTurn], viewer: User | None) -> dict[UUID, Kin]:
    """In two queries. The viewer may see these turns. Without one, nothing above them is told."""
    above = {key for turn in turns for key in (turn.parent_id, turn.root_id) if key}
    seen = (
        AgentTurn.objects.visible_to(viewer).only("pk").in_bulk(above) if viewer and above else {}
    )
    spent = _spending({*seen, *(turn.pk for turn in turns if turn.root_id is None)})
    return {
        turn.pk: Kin(
            seen.get(turn.parent_id), seen.get(turn.root_id), spent.get(turn.root_id or turn.pk)
        )
        for turn in turns
    }


def asked_for(turns: TurnQuerySet) -> TurnQuerySet:
    """Without tasks and replays."""
    return turns.filter(depth=0, is_replay=False)


def with_task_waits(turns: TurnQuerySet) -> TurnQuerySet:
    """Adds `task_wait` for a list: what a request's longest-waiting task wants of a person."""
    held = AgentTurn.objects.filter(root=OuterRef("pk"), waiting_for__in=ON_A_PERSON)
    return turns.annotate(task_wait=Subquery(held.order_by("updated_at").values("waiting_for")[:1]))


def events_under(turns: QuerySet[AgentTurn]) -> int:
    """How many events their tasks have, at any depth. It grows whenever one of them changes."""
    parents = dict(turns.filter(children__isnull=False).values_list("pk", "root").distinct())
    family = AgentTurn.objects.filter(root__in={root or key for key, root in parents.items()})
    under, count = set(parents), 0
    for key, parent, events in family.order_by("depth").values_list("pk", "parent", "last_seq"):
        if parent in under:
            under.add(key)
            count += events
    return count


def _spending(roots: Collection[UUID]) -> dict[UUID, Spending]:
    members = AgentTurn.objects.filter(Q(pk__in=roots, depth=0) | Q(root__in=roots))
    totals = members.values(top=Coalesce("root", "pk", output_field=UUIDField())).annotate(
        turns=Count("pk"),
        priced=Count("cost"),
        tokens=Sum(F("input_tokens") + F("output_tokens")),
        known=Sum("cost"),
    )
    return {
        row["top"]: Spending(
            row["turns"] - 1,
            int(row["tokens"]),
            row["known"] if row["priced"] == row["turns"] else None,
        )
        for row in totals
    }
