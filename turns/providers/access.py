"""Where a model is served, and with which key. Importing this loads no SDK."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings

from tools.base.paths import expanded
from turns.providers.interface import ModelError
from turns.providers.settings import OFFICIAL_URLS, ModelSettings, ProviderSettings


@dataclass(frozen=True)
class Access:
    name: str
    provider: ProviderSettings
    model_name: str
    base_url: str
    api_key: str = field(repr=False)
    """Empty for a server that needs none."""


def model_settings(model: str) -> ModelSettings:
    found: ModelSettings = settings.MODELS.get(model, ModelSettings())
    return found


def access_to(model: str) -> Access:
    """The key is read afresh each time, so that it can rotate without a restart."""
    name, _, model_name = model.partition("/")
    provider: ProviderSettings | None = settings.PROVIDERS.get(name)
    if provider is None:
        raise ModelError("unknown_provider", f"agentops.toml has no [providers.{name}].")
    if not (url := base_url_of(name, provider)):
        raise ModelError("unknown_provider", f"Set base_url in [providers.{name}].")
    return Access(name, provider, model_name, url, _read_key(name, provider))


def why_unavailable(model: str) -> str:
    """What would keep this process from calling the model, or nothing."""
    try:
        access_to(model)
    except ModelError as error:
        return str(error)
    return ""


def owns_environment(name: str, provider: ProviderSettings) -> bool:
    """Whether its SDK's variables, such as OPENAI_BASE_URL and OPENAI_ORG_ID, are meant for it."""
    return name == provider.api and provider.base_url in (None, OFFICIAL_URLS[provider.api])


def base_url_of(name: str, provider: ProviderSettings) -> str:
    """Nothing for a provider that should have given one. A guess would misdirect its key."""
    if provider.base_url or not owns_environment(name, provider):
        return provider.base_url or ""
    given = os.environ.get(f"{name.upper()}_BASE_URL", "")
    return given.strip().rstrip("/") or OFFICIAL_URLS[provider.api]


def is_official(url: str) -> bool:
    return url in OFFICIAL_URLS.values()


def without_password(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "a malformed URL"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def key_source(name: str, provider: ProviderSettings) -> str:
    """The file or the variable. By default each provider has a variable of its own."""
    own = f"{name.upper().replace('-', '_').replace('.', '_')}_API_KEY"
    return provider.api_key_file or provider.api_key_env or own


def key_remedy(name: str, provider: ProviderSettings) -> str:
    source = key_source(name, provider)
    return f"Put it in {source}." if provider.api_key_file else f"Set {source} and restart."


def _read_key(name: str, provider: ProviderSettings) -> str:
    if provider.needs_key is False:
        return ""
    key = _stored_key(name, provider).strip()
    if (key or _needs_key(name, provider)) and not (key and key.isascii() and key.isprintable()):
        message = f"There is no usable API key for {name}. {key_remedy(name, provider)}"
        if provider.base_url and not (provider.api_key_env or provider.api_key_file):
            message += f" If it takes none, set needs_key = false in [providers.{name}]."
        raise ModelError("missing_key", message)
    return key


def _stored_key(name: str, provider: ProviderSettings) -> str:
    if not provider.api_key_file:
        return os.environ.get(key_source(name, provider), "")
    try:
        path: Path = settings.HOME / expanded(provider.api_key_file)
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        return ""


def _needs_key(name: str, provider: ProviderSettings) -> bool:
    is_named = provider.needs_key or provider.api_key_env or provider.api_key_file
    is_hosted = name in OFFICIAL_URLS or not (provider.base_url or "").startswith("http://")
    return bool(is_named or is_hosted)
