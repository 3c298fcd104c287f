"""Where a model is served, and with which key. Importing this loads no SDK."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from turns.providers.interface import ModelError
from turns.providers.settings import ModelSettings, ProviderSettings


@dataclass(frozen=True)
class Access:
    provider: ProviderSettings
    model_name: str
    model: ModelSettings
    api_key: str = field(repr=False)


def model_settings(model: str) -> ModelSettings:
    found: ModelSettings = settings.MODELS.get(model, ModelSettings())
    return found


def access_to(model: str) -> Access:
    """The key is read afresh each time, so that it can rotate without a restart."""
    name, _, model_name = model.partition("/")
    provider: ProviderSettings | None = settings.PROVIDERS.get(name)
    if provider is None:
        raise ModelError("unknown_provider", f"agentops.toml has no [providers.{name}].")
    return Access(provider, model_name, model_settings(model), _read_key(name, provider))


def why_unavailable(model: str) -> str:
    """What would keep this process from calling the model, or nothing."""
    try:
        access_to(model)
    except ModelError as error:
        return str(error)
    return ""


def _read_key(name: str, provider: ProviderSettings) -> str:
    if provider.api_key_file:
        path = settings.HOME / Path(provider.api_key_file).expanduser()
        remedy = f"Put it in {provider.api_key_file}."
        try:
            key = path.read_text(encoding="utf-8-sig")
        except (OSError, ValueError):
            key = ""
    else:
        # Never send one provider's key to another that forgot to name its own.
        variable = provider.api_key_env or f"{name.upper().replace('-', '_')}_API_KEY"
        remedy = f"Set {variable} and restart."
        key = os.environ.get(variable, "")
    key = key.strip()
    if not key or not (key.isascii() and key.isprintable()):
        raise ModelError("missing_key", f"There is no usable API key for {name}. {remedy}")
    return key
