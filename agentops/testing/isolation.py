"""Keeping a test from the real database, the real models and the real people."""

import os
from collections.abc import MutableMapping

from django.conf import settings

from agentops.testing.stack import NOT_INHERITED, with_loopback
from turns.notifications.settings import NotificationSettings

KEY_VARIABLE = "AGENTOPS_TEST_MODEL_KEY"


def clean_environment(environment: MutableMapping[str, str]) -> None:
    for name in [each for each in environment if each.startswith(NOT_INHERITED)]:
        del environment[name]
    hosts = environment.get("no_proxy") or environment.get("NO_PROXY")
    environment["no_proxy"] = with_loopback(hosts)


def cut_off() -> None:
    """Outside a test no provider has a key, so none is called."""
    for name, provider in settings.PROVIDERS.items():
        os.environ.pop(provider.api_key_env or f"{name.upper().replace('-', '_')}_API_KEY", None)
    settings.NOTIFICATIONS = NotificationSettings()
    settings.CONFIG = settings.CONFIG.model_copy(update={"notifications": settings.NOTIFICATIONS})
    point_providers_at("http://127.0.0.1:1")


def point_providers_at(url: str) -> None:
    """Each keeps its name and its API, so that the home's models are called as they would be."""
    settings.PROVIDERS = {
        name: provider.model_copy(
            update={
                "base_url": url if provider.api == "anthropic" else f"{url}/v1",
                "api_key_env": KEY_VARIABLE,
                "api_key_file": None,
                "needs_key": True,
            }
        )
        for name, provider in settings.PROVIDERS.items()
    }
    settings.CONFIG = settings.CONFIG.model_copy(update={"providers": settings.PROVIDERS})
