"""The models in use, as far as the settings know them. No provider is asked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings

from turns.actions.publish import Definition
from turns.guidance.library import GuidanceError, PromptRole, library
from turns.models import AgentVersion
from turns.providers.access import access_to, model_settings
from turns.providers.interface import ModelError, Usage
from turns.providers.prices import cost_of
from turns.providers.windows import Window, listed_window, window_of

SAMPLE = 10_000
"""Tokens to price. A million would be past the step at which long prompts cost more."""


@dataclass(frozen=True)
class Use:
    kind: str
    """default, agent, fallback or role"""
    name: str = ""

    def __str__(self) -> str:
        return {"default": "the default", "fallback": f"the fallback of {self.name}"}.get(
            self.kind, f"{self.kind} {self.name}"
        )


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: Decimal
    output: Decimal
    source: str


@dataclass(frozen=True)
class ModelInUse:
    name: str
    uses: list[Use]

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def api(self) -> str | None:
        declared = settings.PROVIDERS.get(self.provider)
        return declared.api if declared else None

    @property
    def is_named(self) -> bool:
        """A home of playbooks has a default model too, and may never call it."""
        return any(use.kind != "default" for use in self.uses)

    @property
    def window(self) -> Window:
        return window_of(self.name)

    @property
    def window_source(self) -> str:
        if model_settings(self.name).context_window_tokens:
            return "settings"
        return "price_list" if listed_window(self.name) else "assumed"

    @property
    def price(self) -> Price | None:
        read, written = cost_of(self.name, Usage(SAMPLE)), cost_of(self.name, Usage(0, SAMPLE))
        if read is None or written is None:
            return None
        source = "settings" if model_settings(self.name).prices else "price_list"
        return Price(read * 1_000_000 / SAMPLE, written * 1_000_000 / SAMPLE, source)

    @property
    def key(self) -> str:
        try:
            return "present" if access_to(self.name).api_key else "not_needed"
        except ModelError:
            return "missing"


def models_in_use(agents: Mapping[str, AgentVersion | Definition]) -> list[ModelInUse]:
    """With those that `[models]` declares, which a playbook's call may name."""
    uses: dict[str, list[Use]] = defaultdict(list, {name: [] for name in settings.MODELS})
    for model, use in _uses(agents, _roles()):
        if model:
            uses[model].append(use)
    return [ModelInUse(name, found) for name, found in sorted(uses.items())]


def _uses(
    agents: Mapping[str, AgentVersion | Definition], roles: Iterable[PromptRole]
) -> Iterator[tuple[str, Use]]:
    yield settings.DEFAULT_MODEL, Use("default")
    for name, agent in sorted(agents.items()):
        yield agent.model, Use("agent", name)
        yield agent.fallback_model, Use("fallback", name)
    for role in roles:
        yield role.model, Use("role", role.name)


def _roles() -> Iterator[PromptRole]:
    shelf = library()
    for name in shelf.role_names():
        with suppress(GuidanceError):  # The doctor reports those.
            yield shelf.role(name)
