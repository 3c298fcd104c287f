"""`@playbook`: a function that is an agent. Its parameters are its form."""

import functools
import hashlib
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, overload

from pydantic import ValidationError

from tools.base.errors import DeclarationError, suggestion
from tools.base.limits import TurnLimits
from tools.declaration.annotations import type_hints
from tools.declaration.parameters import Parameters, typed_parameters
from tools.declaration.tool import NAME, Tool
from turns.engine.steps import Steps
from turns.planners.playbook.run import Run


class Playbook:
    def __init__(
        self,
        function: Callable[..., Any],
        *,
        limits: Mapping[str, Any] | None = None,
        owner: str = "",
        team: str = "",
        model: str = "",
        fallback_model: str = "",
        role: str = "",
        skills: Iterable[str] = (),
    ) -> None:
        if not inspect.isfunction(function):
            raise DeclarationError("Put @playbook above a function, and name its options.")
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
        self.limits = _limits(self.name, limits or {})
        self.skills = [skills] if isinstance(skills, str) else list(skills)
        named = {"owner": owner, "team": team, "model": model, "fallback_model": fallback_model}
        for option, given in [*named.items(), ("role", role), *(("skill", s) for s in self.skills)]:
            if not isinstance(given, str) or len(given) > 120 or not given.isprintable():
                raise DeclarationError(f"The {option} of {self.name} must be a name.")
        self.owner, self.team = owner.strip(), team.strip()
        self.model, self.fallback_model, self.role = model, fallback_model, role

    def __repr__(self) -> str:
        return f"<playbook {self.name}>"

    def prepare(self, steps: Steps) -> None:
        """What one of our own playbooks must check each time that its turn resumes."""

    @property
    def code_digest(self) -> str:
        with suppress(OSError):
            return hashlib.sha256(inspect.getsource(self.function).encode()).hexdigest()
        return ""

    @property
    def result_type(self) -> Any:
        """What it declares that it returns, or None if that is text or nothing definite."""
        returns = type_hints(self.function).get("return", str)
        return None if returns in (str, Any, object, type(None)) else returns

    def named_tools(self, configured: Collection[str] = ()) -> list[str]:
        """The tools that its own code mentions, for display. It quotes the `configured` ones."""
        names = inspect.getclosurevars(self.function)
        mentioned = [*names.globals.values(), *names.nonlocals.values()]
        quoted = {each for each in self.function.__code__.co_consts if isinstance(each, str)}
        declared = {each.name for each in mentioned if isinstance(each, Tool)}
        return sorted(declared | quoted.intersection(configured))


def _limits(name: str, given: Mapping[str, Any]) -> TurnLimits:
    try:
        return TurnLimits.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        hint = "" if key in TurnLimits.model_fields else suggestion(key, TurnLimits.model_fields)
        raise DeclarationError(f"The limits of {name}: {key}: {fault['msg']}.{hint}") from None


@overload
def playbook(function: Callable[..., Any], /) -> Playbook: ...


@overload
def playbook(
    *,
    limits: Mapping[str, Any] | None = ...,
    owner: str = ...,
    team: str = ...,
    model: str = ...,
    fallback_model: str = ...,
    role: str = ...,
    skills: Iterable[str] = ...,
) -> Callable[[Callable[..., Any]], Playbook]: ...


def playbook(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a function into an agent. It runs again from the top each time its turn resumes."""
    known = list(inspect.signature(Playbook).parameters)[1:]
    for option in options.keys() - known:
        raise DeclarationError(f"@playbook has no option '{option}'. Use {', '.join(known)}.")
    if function is None:
        return functools.partial(Playbook, **options)
    return Playbook(function, **options)


loaded_playbooks: dict[str, Playbook] = {}
