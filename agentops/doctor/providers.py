"""The checks of keys, and of each model's real window against the budget in force."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from typing import Any

from django.conf import settings

from agentops.doctor.findings import Finding, Status
from agentops.doctor.inventory import ModelInUse
from tools.base.text import describe
from turns.providers.access import access_to, key_source, model_settings, without_password
from turns.providers.interface import ModelError
from turns.providers.served import Served, as_served
from turns.providers.windows import listed_window

SUGGESTED_PERCENT = 85
SMALLEST_WINDOW = 1000
MOST_USES = 5
NOT_THE_MODELS_FAULT = ("not_permitted", "rate_limited")
"""A key may be allowed to call a model and not to look it up."""
SOURCES = {"settings": "agentops.toml", "price_list": "the price list", "assumed": "a guess"}


def check_providers(models: Sequence[ModelInUse]) -> Iterator[Finding]:
    for name in dict.fromkeys([*settings.PROVIDERS, *(each.provider for each in models)]):
        try:
            access = access_to(f"{name}/")
        except ModelError as error:
            if its := [each for each in models if each.provider == name]:
                yield Finding("providers", _gravity(*its), str(error), {"provider": name})
            continue
        url, api = without_password(access.base_url), access.provider.api
        key = f"the key in {key_source(name, access.provider)}" if access.api_key else "no key"
        message = f"{name} is called at {url} over the {api} API, with {key}."
        yield Finding("providers", Status.OK, message, {"provider": name, "api": api, "url": url})


def check_models(models: Sequence[ModelInUse]) -> Iterator[Finding]:
    for model, served in zip(models, asyncio.run(_ask_about(models)), strict=True):
        yield from _findings_on(model, served)


async def _ask_about(models: Sequence[ModelInUse]) -> list[Served | BaseException]:
    """Together, so that servers that are down take their time only once."""
    return await asyncio.gather(*(as_served(each.name) for each in models), return_exceptions=True)


def _findings_on(model: ModelInUse, answer: Served | BaseException) -> Iterator[Finding]:
    served = answer if isinstance(answer, Served) else Served()
    real = served.window or listed_window(model.name)
    source = served.source or ("the price list" if real else "")
    yield _overview(model, real, source, is_confirmed=bool(served.window))
    cautions = [*_cautions(model, served)]
    if isinstance(answer, BaseException) and model.key != "missing":
        is_grave = getattr(answer, "code", "") not in NOT_THE_MODELS_FAULT
        words = str(answer) if isinstance(answer, ModelError) else describe(answer)
        cautions.insert(0, (_gravity(model) if is_grave else Status.WARNING, words))
    for status, words in cautions:
        yield Finding("models", status, f"{model.name}: {words}", {"model": model.name})


def _overview(model: ModelInUse, real: int | None, source: str, *, is_confirmed: bool) -> Finding:
    window, status, toml = model.window, Status.OK, ""
    lines = [
        f"{model.name}: {_uses(model)}.",
        f"Real window: {real:,} tokens, from {source}." if real else "Real window: not known.",
        f"In force: a window of {window.tokens:,} from {SOURCES[model.window_source]}, and a "
        f"budget of {window.budget:,}" + (f" ({window.budget / real:.0%})." if real else "."),
    ]
    if real is None:
        if model.window_source == "assumed":
            status = Status.WARNING
            lines.append("Set its context_window_tokens.")
    elif real < SMALLEST_WINDOW:
        status = Status.FAULT
        lines.append(f"Give the server a window of {SMALLEST_WINDOW:,} tokens or more.")
    else:
        toml = _toml(model.name, real)
        if window.tokens > real:
            status = Status.FAULT if is_confirmed else Status.WARNING
            lines.append("That is more than the model has, so a long session will overflow.")
        where = "in place of those keys in" if model.name in settings.MODELS else "for"
        lines.append(f"Suggested: a budget of {_budget(real):,}. Here it is {where} agentops.toml:")
    return Finding("models", status, "\n".join(lines), _data(model, real, source), toml)


def _cautions(model: ModelInUse, served: Served) -> Iterator[tuple[Status, str]]:
    if served.caution:
        yield Status.WARNING, served.caution
    most = served.most_output_tokens
    if most and model_settings(model.name).max_output_tokens > most:
        yield Status.FAULT, f"It writes at most {most:,} tokens. Lower its max_output_tokens."
    if model.price is None:
        words = "Its price is not known, so an agent with a cost limit cannot use it."
        yield Status.WARNING, f"{words} Set its prices, to 0 if it is free."


def _gravity(*models: ModelInUse) -> Status:
    return Status.FAULT if any(each.is_named for each in models) else Status.WARNING


def _uses(model: ModelInUse) -> str:
    more = len(model.uses) - MOST_USES
    shown = [*map(str, model.uses[:MOST_USES]), *([f"{more:,} more"] if more > 0 else [])]
    return ", ".join(shown) or "declared in [models]"


def _budget(real: int) -> int:
    return real * SUGGESTED_PERCENT // 100


def _toml(model: str, real: int) -> str:
    return (
        f"[models.{json.dumps(model, ensure_ascii=False)}]\n"
        f"context_window_tokens = {real}\nreserve_tokens = {real - _budget(real)}\n"
    )


def _data(model: ModelInUse, real: int | None, source: str) -> dict[str, Any]:
    return {
        "model": model.name,
        "real_window_tokens": real,
        "real_window_source": source or None,
        "window_tokens": model.window.tokens,
        "budget_tokens": model.window.budget,
        "suggested_budget_tokens": real and _budget(real),
    }
