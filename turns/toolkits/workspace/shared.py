from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated

from pydantic import Field

from tools.declaration.context import ToolContext
from tools.declaration.own_rule import OwnRule
from tools.workspaces.errors import Unreachable, Vanished
from tools.workspaces.interface import Workspace
from turns.workspaces.opening import open_workspace
from turns.workspaces.places import one_at_a_time

Path = Annotated[str, Field(title="Path", description="From the workspace's root.")]

WORK_INSIDE = OwnRule(
    "Built in: work inside a confined workspace",
    allows=lambda facts: facts.get("confined") is True,
    reaches_out=lambda facts: facts.get("network") is True,
)


@contextmanager
def reading(ctx: ToolContext) -> Iterator[Workspace]:
    """The call gets the labels of the files, as even a refusal can tell what is there."""
    opened = open_workspace(ctx)
    try:
        yield opened.workspace
    except Vanished as error:
        raise Unreachable(str(error)) from None
    finally:
        opened.take_labels(ctx)


@contextmanager
def writing(ctx: ToolContext, *labels: str, alone: bool = False) -> Iterator[Workspace]:
    """The files get the labels of the session, and these. Those that are `alone` take turns."""
    opened = open_workspace(ctx)
    opened.give_labels(*labels)
    try:
        with one_at_a_time(opened.place, ctx.stop) if alone else nullcontext():
            yield opened.workspace
    finally:
        opened.take_labels(ctx)
