from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from tools.base.limits import SettingsTable, TurnLimits
from tools.workspaces.errors import Denied
from tools.workspaces.paths import ROOT, normal

MOST_ITERATIONS = 50
MOST_CHECKS = 20
STEPS = 2000
"""Each file that is read takes two, so the usual limit would stop an ordinary run."""


def _prefix(path: str) -> str:
    try:
        prefix = normal(path)
    except Denied as error:
        raise ValueError(str(error)) from None
    if prefix == ROOT or set("*?") & set(prefix):
        raise ValueError("Name a file or a folder in the workspace, and no pattern.")
    return prefix


def _command(text: str) -> str:
    if "\0" in text:
        raise ValueError("A command cannot hold a NUL.")
    return text


Words = StringConstraints(strip_whitespace=True, min_length=1, max_length=100_000)
Command = Annotated[str, Field(pattern=r"\S"), AfterValidator(_command)]
"""A blank one would exit with 0, and so pass."""
DeniedPath = Annotated[str, AfterValidator(_prefix)]
Iterations = Annotated[int, Field(ge=1, le=MOST_ITERATIONS)]


class CodingSettings(SettingsTable):
    """The `[coding]` table."""

    checks: list[Command] = Field(default=[], max_length=MOST_CHECKS)
    """For a run that names none."""
    deny: list[DeniedPath] = []
    """For every run, beside its own."""
    max_iterations: Iterations = 5
    model: str = ""
    staff_may_approve_dependencies: bool = False
    """Whether the form can waive that review, as the command line always can."""
    team: str = ""
    owner: str = ""
    limits: TurnLimits = TurnLimits()
