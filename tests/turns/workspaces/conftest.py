import pytest

from tests.support.verifying import faults_in_turn
from tests.turns.workspaces.using import idle
from tools.workspaces.connector import loaded_connectors
from turns.models import AgentTurn


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path / "project").mkdir()
    return made


@pytest.fixture
def deploy(configure, engine):
    """`configure`, with the playbook `idle`. Every turn must verify when the test ends."""

    def load(text=""):
        configure(text)
        engine.install(idle)

    load()
    yield load
    loaded_connectors.clear()
    assert [fault for turn in AgentTurn.objects.all() for fault in faults_in_turn(turn)] == []
