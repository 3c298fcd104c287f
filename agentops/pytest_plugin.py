"""The entry point that pytest loads in every project of this environment.

It is outside `agentops.testing`, and imports nothing of ours until it has found a home: another
project may have a `tools` package, Django settings or a `model` fixture of its own.
"""

import os
from pathlib import Path

import pytest

OPTION = "agentops_home"
SETTINGS = "DJANGO_SETTINGS_MODULE"
OURS = "agentops.settings"


def pytest_addoption(parser: pytest.Parser) -> None:
    about = "The home to test. By default, the nearest folder above the tests with agentops.toml."
    parser.addini(OPTION, about)


@pytest.hookimpl(tryfirst=True)  # Before pytest-django reads settings, and before any conftest.py.
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if (home := _find_home(early_config)) is None:
        return
    if other := _other_settings(early_config):
        if early_config.getini(OPTION):
            raise pytest.UsageError(f"{OPTION} cannot be used with the Django settings {other}.")
        return
    early_config.pluginmanager.import_plugin("agentops.testing.fixtures")
    from agentops.testing.fixtures import begin

    begin(early_config, home)


def _find_home(config: pytest.Config) -> Path | None:
    """Never by AGENTOPS_HOME, which stays exported in a shell that has moved on."""
    if named := config.getini(OPTION):
        home: Path = (config.inipath.parent if config.inipath else config.rootpath) / named
        if not home.is_dir():
            raise pytest.UsageError(f"{OPTION}: {home} is not a folder.")
        return home.resolve()
    here = config.invocation_params.dir
    given = [here / each.partition("::")[0] for each in config.known_args_namespace.file_or_dir]
    start = next(filter(os.path.exists, given), here).resolve()
    for folder in (start, *start.parents):
        if (folder / "agentops.toml").is_file():
            return folder
        if (folder / ".git").exists() or (config.inipath and folder == config.inipath.parent):
            break  # What lies above is no part of this project.
    return None


def _other_settings(config: pytest.Config) -> str:
    named = getattr(config.known_args_namespace, "ds", None) or os.environ.get(SETTINGS)
    if not named and config.pluginmanager.has_plugin("django"):
        named = config.getini(SETTINGS)
    return "" if named in (None, OURS) else str(named)
