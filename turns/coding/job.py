"""What a run is asked to do, and who may ask for what."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import Field

from tools.base.errors import Invalid, suggestion
from tools.base.text import shorten, visible
from tools.declaration.parameters import Parameters, typed_parameters
from turns.coding.settings import (
    MOST_CHECKS,
    CodingSettings,
    Command,
    DeniedPath,
    Iterations,
    Words,
)
from turns.providers.naming import model_fault

NAME, SOURCE = "coding", "agentops.toml, [coding]"
WAIVER = "approve_dependencies"

CHECKS = "Commands that must exit with 0, such as pytest -q. They alone decide on success."
DENY = "Files and folders that it can neither read nor change."
ITERATIONS = "How often it may edit and then run the checks."


@dataclass(frozen=True)
class Job:
    task: Annotated[str, Words, Field(title="Task", description="What should change, and why.")]
    workspace: Annotated[str, Field(title="Workspace")] = ""
    folder: Annotated[str, Field(title="Folder")] = ""
    checks: Annotated[
        list[Command], Field(title="Checks", description=CHECKS, max_length=MOST_CHECKS)
    ] = field(default_factory=list)
    deny: Annotated[list[DeniedPath], Field(title="Denied paths", description=DENY)] = field(
        default_factory=list
    )
    max_iterations: Annotated[
        Iterations, Field(title="Iteration limit", description=ITERATIONS)
    ] = 5
    model: Annotated[str, Field(title="Model", description="As provider/model.")] = ""
    commit: Annotated[bool, Field(title="Commit the change")] = False
    pull_request: Annotated[
        bool, Field(title="Open a pull request", description="A reviewer sees the diff first.")
    ] = False
    approve_dependencies: Annotated[
        bool, Field(title="Accept changed dependency files without review")
    ] = False

    @property
    def changes(self) -> dict[str, Any]:
        """To its workspace's table."""
        given = {"folder": self.folder, "deny": self.deny}
        return {key: value for key, value in given.items() if value}


class FromTerminal(dict[str, Any]):
    """The input of someone who has this machine's shell. No form, API call or trigger makes one."""


class JobParameters(Parameters):
    def __init__(self, chosen: CodingSettings, offered: list[str]) -> None:
        self._chosen, self._offered = chosen, offered
        defaults = {
            "workspace": offered[0] if len(offered) == 1 else "",
            "checks": chosen.checks,
            "deny": [],
            "max_iterations": chosen.max_iterations,
        }
        declared: list[inspect.Parameter] = [
            each.replace(default=defaults.get(each.name, each.default))
            for each in typed_parameters(Job)
        ]
        super().__init__(NAME, declared)
        self._narrow_the_form()

    def normalize(self, arguments: object) -> str:
        given = json.loads(super().normalize(arguments))
        if not isinstance(arguments, FromTerminal):
            self._check_a_request(given)
        if given["model"] and (fault := model_fault(given["model"], settings.PROVIDERS)):
            raise Invalid.field("model", fault)
        given["checks"] = given["checks"] or self._chosen.checks
        given["deny"] = list(dict.fromkeys([*self._chosen.deny, *given["deny"]]))
        given["commit"] |= given["pull_request"]
        kept = json.loads(super().normalize(given))
        return self._serialise({key: value for key, value in kept.items() if _is_kept(key, value)})

    def _narrow_the_form(self) -> None:
        fields = self.schema["properties"]
        del fields["folder"]
        if not self._chosen.staff_may_approve_dependencies:
            del fields[WAIVER]
        if self._offered:
            fields["workspace"]["enum"] = self._offered
        if len(self._offered) != 1:
            del fields["workspace"]["default"]
            self.schema["required"].append("workspace")

    def _check_a_request(self, given: Mapping[str, Any]) -> None:
        if given["folder"]:
            raise Invalid.field("folder", _("Only `agentops code` can name a folder."))
        if given[WAIVER] and not self._chosen.staff_may_approve_dependencies:
            message = _("A reviewer decides on changed dependencies here. Leave this out.")
            raise Invalid.field(WAIVER, message)
        if not self._offered:
            message = _(
                "No workspace is set up for coding. Add a [workspaces.NAME] table with a folder "
                "or a git.repository, or use `agentops code`."
            )
            raise Invalid.field("workspace", message)
        if (name := given["workspace"]) not in self._offered:
            message = _("Choose one of: %(names)s.") % {"names": ", ".join(self._offered)}
            hint = suggestion(visible(shorten(name, 64)), self._offered)
            raise Invalid.field("workspace", message + hint)


def _is_kept(key: str, value: object) -> bool:
    """The turn's page lists its input, where a place that was not named would only puzzle."""
    return bool(value) or key not in ("folder", "model")
