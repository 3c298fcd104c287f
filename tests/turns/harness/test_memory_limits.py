"""How much a memory holds, at each limit and beyond it."""

import pytest

from tests.turns.harness.test_memory import do, recalled  # noqa: F401
from tools.base.errors import Conflict, Invalid
from turns.actions.memories import add_memory
from turns.models.memory import Memory


@pytest.mark.parametrize(("scope", "most"), [("own", 200), ("shared", 500)])
def test_the_last_place_takes_the_longest_text(do, root, scope, most):  # noqa: F811
    first = add_memory("clerk", "First", actor=root, scope=scope)
    alike = {name: getattr(first, name) for name in ("agent", "user", "author", "written_at")}
    Memory.objects.bulk_create(Memory(text=str(number), **alike) for number in range(most - 2))
    with pytest.raises(Invalid, match="at most 1,000 characters"):
        add_memory("clerk", "x" * 1_000_000, actor=root, scope=scope)
    longest = "\ufdfa" * 1000  # Each is 18 characters once it is folded for searching.
    add_memory("clerk", longest, actor=root, scope=scope)
    with pytest.raises(Conflict, match=f"full, at {most} entries"):
        add_memory("clerk", "One more", actor=root, scope=scope)
    assert (recalled(do, "\ufdfa", by=root), Memory.objects.count()) == ([longest], most)
