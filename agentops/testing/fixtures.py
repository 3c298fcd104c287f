"""The fixtures of a home's own tests. `agentops.pytest_plugin` loads them once it finds a home.

What needs Django's models is imported late, as `begin` has yet to choose the settings.
"""

import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

import django
import pytest

from agentops.home.errors import HomeError
from agentops.home.location import VARIABLE
from agentops.testing.isolation import KEY_VARIABLE, clean_environment, cut_off, point_providers_at
from agentops.testing.model import ScriptedModel
from agentops.testing.scratch import Saved, Scratch

if TYPE_CHECKING:
    from agentops.testing.agents import Agents, Clock
    from turns.actions.publish import AgentFile

LOADED = pytest.StashKey[tuple[Scratch, "list[AgentFile]"]]()
RUNNING = pytest.StashKey["Agents"]()


def begin(config: pytest.Config, source: Path) -> None:
    """Load a copy of the home now, so that a test file can import from `toolkits`."""
    undo = ExitStack()
    config.add_cleanup(undo.close)
    folder = tempfile.TemporaryDirectory(prefix="agentops-test-", ignore_cleanup_errors=True)
    scratch = Scratch(source, Path(undo.enter_context(folder)).resolve())
    undo.enter_context(mock.patch.dict(os.environ))
    clean_environment(os.environ)
    os.environ.update({VARIABLE: str(scratch.home), "DJANGO_SETTINGS_MODULE": "agentops.settings"})
    try:
        config.stash[LOADED] = scratch, _load(scratch.home)
    except HomeError as error:
        raise pytest.UsageError(f"The home in {source} cannot be loaded. {error}") from None


def _load(home: Path) -> "list[AgentFile]":
    from django.conf import settings

    if home != getattr(settings, "HOME", None):
        raise pytest.UsageError("Django was set up before the agentops plugin could isolate it.")
    settings.LOGGING_CONFIG = None  # pytest shows what a failing test has logged.
    cut_off()
    django.setup()
    from agentops.home.loading import read_home

    with chdir(home):
        return read_home(home)


def pytest_report_header(config: pytest.Config) -> str:
    return f"agentops: testing a copy of {config.stash[LOADED][0].source}"


@pytest.fixture(scope="session")
def _agentops_start(request: pytest.FixtureRequest) -> Iterator[Saved]:
    """The state from which every test starts: the home published, and people for its rules."""
    from agentops.home.loading import publish_home
    from agentops.home.rules import read_rules
    from agentops.testing.people import add_cast

    config = request.config
    scratch, agents = config.stash[LOADED]
    with ExitStack() as undo:
        if config.pluginmanager.has_plugin("django"):  # It guards a database that is not there.
            undo.enter_context(request.getfixturevalue("django_db_blocker").unblock())
        scratch.migrate(config.cache.mkdir("agentops") if hasattr(config, "cache") else None)
        try:
            publish_home(agents, read_rules(scratch.home, agents))
        except HomeError as error:
            pytest.exit(f"The home cannot be loaded. {error}", pytest.ExitCode.USAGE_ERROR)
        add_cast()
        yield scratch.save()


@pytest.fixture
def agents(
    request: pytest.FixtureRequest,
    _agentops_start: Saved,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path_factory: pytest.TempPathFactory,
) -> "Iterator[Agents]":
    """Runs this home's agents on the real engine, in a fresh copy with a fresh database."""
    from agentops.testing.agents import Agents
    from agentops.testing.crashes import RepeatingModel
    from tools.base import clock, faults

    scratch, _agents = request.config.stash[LOADED]
    scratch.restore(_agentops_start)
    monkeypatch.chdir(scratch.home)
    with RepeatingModel() as model:
        point_providers_at(model.url)
        monkeypatch.setenv(KEY_VARIABLE, model.api_key)
        running = Agents(scratch, model, tmp_path_factory.mktemp("agentops") / "clock")
        monkeypatch.setattr(clock, "source", running.clock.now)
        monkeypatch.setattr(faults, "listener", running.crashes.reach)
        request.node.stash[RUNNING] = running
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A test whose worker never died would pass for no reason."""
    yield
    if running := item.stash.get(RUNNING, None):
        running.crashes.assert_all_happened()


@pytest.fixture
def model(agents: "Agents") -> ScriptedModel:
    """The server that answers for every provider. `model.script(...)` queues its replies."""
    return agents.model


@pytest.fixture
def clock(agents: "Agents") -> "Clock":
    """`clock.advance(hours=24)` moves time on, and runs whatever then falls due."""
    return agents.clock


@pytest.fixture
def home(agents: "Agents") -> Path:
    """The copy of the home in which this test runs."""
    return agents.home
