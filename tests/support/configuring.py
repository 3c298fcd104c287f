"""Turning on a toolkit or a trigger for one test, as a deploy of agentops.toml would."""

import pytest

from agentops.home.config import FILE, read_config
from agentops.home.loading import load_home
from agentops.home.location import make_var

__all__ = ["call", "configure"]

CALLER = """
from agentops.sdk import Run, playbook


@playbook
def call_tool(run: Run, tool: str, arguments: dict) -> object:
    return run.call(tool, **arguments)
"""


def add_settings(home, text):
    """Also gives the home the playbook `call_tool`, for tests with real processes."""
    (home / "toolkits" / "caller.py").write_text(CALLER)
    path = home / FILE
    path.write_text(f"{path.read_text() if path.exists() else ''}\n{text}")


@pytest.fixture
def configure(engine, home, settings):
    """`configure(text)` loads the home with these tables, in place of the last call's."""
    original = (home / FILE).read_text() if (home / FILE).exists() else ""

    def load(text):
        (home / FILE).write_text(original)
        add_settings(home, text)
        config = read_config(home)
        settings.VAR = make_var(home)
        for table in ("callbacks", "coding", "gateway", "schedules", "webhooks", "workspaces"):
            setattr(settings, table.upper(), getattr(config, table))
        load_home()

    return load


@pytest.fixture
def call(engine):
    """`call(tool, **arguments)` runs a turn of that one call until it ends or waits."""

    def run(tool, /, **arguments):
        return engine.run("call_tool", tool=tool, arguments=arguments)

    return run
