"""`@tool`: one declaration drives the schema, the validation and the review screen."""

import functools
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, ParamSpec, TypeVar, overload

from django.db.models import TextChoices

from tools.base import canonical
from tools.base.errors import DeclarationError, Invalid, suggestion
from tools.base.secrets import scrub_json
from tools.declaration.context import ToolContext
from tools.declaration.modes import Flow, Mode
from tools.declaration.own_rule import OwnRule
from tools.declaration.parameters import Parameters, typed_parameters, within_limit
from tools.declaration.rate import Rate
from tools.declaration.retry import DEFAULT_RETRY, Retry
from tools.declaration.returns import ResultType
from tools.declaration.wording import Wording

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
Choice = TypeVar("Choice", bound=TextChoices)

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # What model services accept.
LONGEST_TIMEOUT = 7 * 24 * 3600


class Callee:
    """A tool's function or one of its hooks, which takes the context and arguments it names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not inspect.isroutine(function):
            raise DeclarationError('Decorate a function, and name options: @tool(mode="mutating").')
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise DeclarationError(f"{function.__name__} must return its result, not yield it.")
        self.function = function
        declared = typed_parameters(function)
        self.takes_context = bool(declared) and declared[0].annotation is ToolContext
        self.parameters = declared[1:] if self.takes_context else declared
        if any(each.annotation is ToolContext for each in self.parameters):
            raise DeclarationError(f"{function.__name__} must take its ToolContext first.")

    def bind(self, context: ToolContext, arguments: Mapping[str, Any]) -> Callable[[], Any]:
        """The call, ready to make. An async function's call returns its coroutine."""
        leading = [context] if self.takes_context else []
        named = {each.name: arguments[each.name] for each in self.parameters}
        return functools.partial(self.function, *leading, **named)


class Tool(Generic[P, R]):
    do_not_call_in_templates = True
    callee_type: type[Callee] = Callee

    def __init__(
        self,
        function: Callable[P, R],
        *,
        name: str = "",
        description: str = "",
        mode: str = Mode.MUTATING,
        summary: str = "",
        target: str = "",
        amount: str = "",
        currency: str = "",
        irreversible: bool = False,
        flows: Iterable[str] = (),
        sensitive: bool = False,
        direct: bool = True,
        timeout: float = 60,
        retry: Retry = DEFAULT_RETRY,
        idempotent: bool = False,
        idempotency_window: float = 24 * 3600,
        concurrency: int | None = None,
        rate: str | None = None,
        destination: str = "",
    ) -> None:
        self.callee = self.callee_type(function)
        self.name = name or function.__name__
        if not NAME.fullmatch(self.name):
            raise DeclarationError(f"'{self.name}' must be 1 to 64 ASCII letters, digits, _ or -.")
        if not isinstance(timeout, int | float) or not 0 < timeout <= LONGEST_TIMEOUT:
            raise DeclarationError(f"The timeout of {self.name} must be seconds, up to a week.")
        if not isinstance(retry, Retry):
            raise DeclarationError(f"The retry of {self.name} must be like Retry(attempts=3).")
        switches = {"idempotent": idempotent, "sensitive": sensitive, "direct": direct}
        for option, value in switches.items():
            if not isinstance(value, bool):
                raise DeclarationError(f"The {option} of {self.name} must be True or False.")
        if not isinstance(idempotency_window, int | float) or not idempotency_window > 0:
            raise DeclarationError(f"The idempotency_window of {self.name} must be seconds.")
        if concurrency is not None and not (isinstance(concurrency, int) and concurrency > 0):
            raise DeclarationError(f"The concurrency of {self.name} must be 1 or more.")
        self.description = description or inspect.getdoc(function) or ""
        self.parameters = self._declared_parameters()
        self.result_type = ResultType(function)
        self.mode = self._choose("mode", mode, Mode)
        flows = [flows] if isinstance(flows, str) else flows
        self.flows = frozenset(self._choose("flow", flow, Flow) for flow in flows)
        self.flows |= {Flow.PRIVATE} if sensitive else set()
        self.sensitive = sensitive
        self.direct = direct
        self.wording = Wording(summary or self.title, target, amount, currency)
        self.wording.check(self.name, self.parameters.names)
        self.irreversible = irreversible
        self.timeout = timeout
        self.retry = retry
        self.idempotent = idempotent
        self.idempotency_window = idempotency_window
        self.concurrency = concurrency
        self.rate = None if rate is None else Rate.parse(self.name, rate)
        self.destination = destination
        self.own_rule: OwnRule | None = None
        self.judges_turn = False
        """As a turn's last call it falls short if the work does, so no model's slip counts."""
        self.facts_hook: Callee | None = None
        self.reconcile_hook: Callee | None = None
        self.preview_hook: Callee | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Only a read may be called directly. A write would bypass its approval and the journal."""
        if self.writes:
            raise TypeError(
                f"{self.name} writes, so call it with run.call({self.name}, ...). "
                f"A unit test can call {self.name}.function."
            )
        if not self.direct:
            raise TypeError(f"{self.name} works only as a step: run.call({self.name}, ...).")
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<tool {self.name}>"

    @property
    def function(self) -> Callable[P, R]:
        return self.callee.function

    @property
    def title(self) -> str:
        return re.sub(r"[_-]+", " ", self.name).strip().capitalize() or self.name

    @property
    def writes(self) -> bool:
        return self.mode != Mode.SAFE_READONLY

    @functools.cached_property
    def version(self) -> str:
        """Changes with the schema, the mode or the destination, and so voids older approvals."""
        covered = json.dumps(self._versioned(), sort_keys=True)
        return hashlib.sha256(covered.encode()).hexdigest()[:16]

    def _versioned(self) -> list[object]:
        return [self.parameters.schema, self.mode, self.destination]

    def facts(self, function: F) -> F:
        """Declare the outside facts that an approval of this tool depends on."""
        self.facts_hook = self._hook(function)
        return function

    def reconcile(self, function: F) -> F:
        """Declare how to look up an attempt whose outcome is unknown: its result, or None."""
        self.reconcile_hook = self._hook(function)
        return function

    def preview(self, function: F) -> F:
        """Declare what the action will look like, from its arguments and `ctx.facts` alone."""
        self.preview_hook = self._hook(function)
        return function

    def _declared_parameters(self) -> Parameters:
        return Parameters(self.name, self.callee.parameters)

    def _hook(self, function: Callable[..., Any]) -> Callee:
        hook = self.callee_type(function)
        for name in (parameter.name for parameter in hook.parameters):
            if name not in self.parameters.names:
                raise DeclarationError(
                    f"{function.__name__} takes '{name}', which is not a parameter of "
                    f"{self.name}.{suggestion(name, self.parameters.names)}"
                )
        return hook

    def _choose(self, option: str, value: str, choices: type[Choice]) -> Choice:
        if value not in choices.values:
            known = ", ".join(choices.values)
            raise DeclarationError(
                f"The {option} of {self.name} is {value!r}. Use one of: {known}."
            )
        return choices(value)


def facts_text(facts: object) -> str:
    """The canonical text of what a facts hook returned."""
    text = scrub_json(within_limit(canonical.dumps(facts)))
    if not text.startswith("{"):
        raise Invalid(f"A facts hook must return a dict, not {type(facts).__name__}.")
    return text


AnyTool = Tool[..., Any]


@overload
def tool(function: Callable[P, R], /) -> Tool[P, R]: ...


@overload
def tool(
    *,
    name: str = ...,
    description: str = ...,
    mode: str = ...,
    summary: str = ...,
    target: str = ...,
    amount: str = ...,
    currency: str = ...,
    irreversible: bool = ...,
    flows: Iterable[str] = ...,
    sensitive: bool = ...,
    direct: bool = ...,
    timeout: float = ...,
    retry: Retry = ...,
    idempotent: bool = ...,
    idempotency_window: float = ...,
    concurrency: int | None = ...,
    rate: str | None = ...,
    destination: str = ...,
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...


def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a typed function, sync or async, into a tool. Without a mode it is `mutating`."""
    known = inspect.signature(Tool.__init__).parameters
    for option in options.keys() - known:
        raise DeclarationError(f"@tool has no option '{option}'.{suggestion(option, known)}")
    return functools.partial(Tool, **options) if function is None else Tool(function, **options)
