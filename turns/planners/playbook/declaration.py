"""`@playbook`: a function that is an agent. Its parameters are its form."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tools.base.errors import DeclarationError
from tools.declaration.parameters import Parameters, typed_parameters
from tools.declaration.tool import NAME, Tool
from turns.planners.playbook.run import Run


class Playbook:
    def __init__(self, function: Callable[..., Any]) -> None:
        if not inspect.isfunction(function):
            raise DeclarationError("Put @playbook, with no brackets, above a function.")
        self.function, self.name = function, function.__name__
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise DeclarationError(f"{self.name} must be a plain function. Its tools may be async.")
        if not NAME.fullmatch(self.name):
            raise DeclarationError(f"'{self.name}' must be 1 to 64 ASCII letters, digits or _.")
        declared = typed_parameters(function)
        if not declared or declared[0].annotation is not Run:
            raise DeclarationError(f"The first parameter of {self.name} must be `run: Run`.")
        self.parameters = Parameters(self.name, declared[1:])
        self.description = inspect.getdoc(function) or ""

    def __repr__(self) -> str:
        return f"<playbook {self.name}>"

    @property
    def code_digest(self) -> str:
        with suppress(OSError):
            return hashlib.sha256(inspect.getsource(self.function).encode()).hexdigest()
        return ""

    @property
    def named_tools(self) -> list[str]:
        """The tools that its own code mentions, for display."""
        names = inspect.getclosurevars(self.function)
        mentioned = [*names.globals.values(), *names.nonlocals.values()]
        return sorted({each.name for each in mentioned if isinstance(each, Tool)})


def playbook(function: Callable[..., Any]) -> Playbook:
    """Make a function into an agent. It runs again from the top each time its turn resumes."""
    return Playbook(function)


loaded_playbooks: dict[str, Playbook] = {}
