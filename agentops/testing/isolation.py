"""Keeping a test from the real database, the real models, files and people."""

import os
from collections.abc import MutableMapping

from django.conf import settings

from agentops.telemetry.settings import TelemetrySettings
from agentops.testing.stack import NOT_INHERITED, with_loopback
from tools.workspaces.local.own import folder_named
from tools.workspaces.settings import REMOTE, WorkspaceSettings
from turns.notifications.settings import NotificationSettings
from turns.store.settings import StoreSettings

KEY_VARIABLE = "AGENTOPS_TEST_MODEL_KEY"
STAND_INS = ".workspaces"
ELSEWHERE = {"url", "connector", "token_env", "token_file", "options", "git"}


def clean_environment(environment: MutableMapping[str, str]) -> None:
    for name in [each for each in environment if each.startswith(NOT_INHERITED)]:
        del environment[name]
    hosts = environment.get("no_proxy") or environment.get("NO_PROXY")
    environment["no_proxy"] = with_loopback(hosts)


def cut_off() -> None:
    """Outside a test no provider has a key, so none is called."""
    for name, provider in settings.PROVIDERS.items():
        os.environ.pop(provider.api_key_env or f"{name.upper().replace('-', '_')}_API_KEY", None)
    point_providers_at("http://127.0.0.1:1")
    _replace(
        notifications=NotificationSettings(),
        telemetry=TelemetrySettings(),
        artifacts=StoreSettings(),
        workspaces={name: _kept_in(name, each) for name, each in settings.WORKSPACES.items()},
    )


def _replace(**tables: object) -> None:
    """Each is read under its own name, and as a part of the whole."""
    for name, table in tables.items():
        setattr(settings, name.upper(), table)
    settings.CONFIG = settings.CONFIG.model_copy(update=tables)


def _kept_in(name: str, table: WorkspaceSettings) -> WorkspaceSettings:
    """A local workspace in the copy of the home, with the table's own limits and labels."""
    folder, home = table.folder, settings.HOME.resolve()
    is_copied = folder and folder_named(folder).resolve().is_relative_to(home)
    if not is_copied and (folder or table.kind == REMOTE or table.git.repository):
        folder = f"{STAND_INS}/{name}"
    if folder:
        folder_named(folder).mkdir(parents=True, exist_ok=True)
    kept = table.model_dump(exclude_unset=True, exclude=ELSEWHERE)
    return WorkspaceSettings.model_validate(kept | {"folder": folder, "labels": table.first_labels})


def point_providers_at(url: str) -> None:
    """Each keeps its name and its API, so that the home's models are called as they would be."""
    providers = {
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
    _replace(providers=providers)
