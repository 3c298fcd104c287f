"""The tree of a turn's tasks as its page shows it. Of very many, those that matter come first."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from approvals.models import User
from turns.models import AgentTurn, Outcome, TurnStatus
from turns.reports.tree import Tree

FIRST, MOST_PRESSING = 10, 30


@dataclass(frozen=True)
class Row:
    task: Tree
    children: list["Row"]
    left_out: int
    """Of its own tasks."""


@dataclass(frozen=True)
class Outline:
    top: Row
    counts: list[tuple[str, str, int]]
    """Each status, its label, and how many tasks have it."""
    is_whole: bool


def outline_of(tree: Tree, *, is_whole: bool) -> Outline | None:
    if not tree.tasks:
        return None
    fell_short = [each for each in tree.tasks if each.turn.outcome not in ("", Outcome.DONE)]
    pressing = [*tree.under_way, *fell_short][:MOST_PRESSING]
    wanted = set(tree.tasks if is_whole else [*tree.tasks[:FIRST], *pressing])
    for task in reversed(tree.tasks):  # So that each hangs from its parent.
        if not wanted.isdisjoint(task.children):
            wanted.add(task)
    counted = Counter(each.turn.status for each in tree.tasks)
    counts = [(each.value, str(each.label), counted[each]) for each in TurnStatus if counted[each]]
    return Outline(_row(tree, wanted), counts, len(wanted) == len(tree.tasks))


def openable(trees: list[Tree], user: User) -> set[UUID]:
    """The tasks whose own pages this person may see."""
    if not (keys := [task.turn.pk for tree in trees for task in tree.tasks]):
        return set()
    return set(AgentTurn.objects.visible_to(user).filter(pk__in=keys).values_list("pk", flat=True))


def _row(task: Tree, wanted: set[Tree]) -> Row:
    shown = [_row(each, wanted) for each in task.children if each in wanted]
    return Row(task, shown, len(task.children) - len(shown))
