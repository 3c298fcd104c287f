import pytest

from tests.support.verifying import faults_in_turn
from turns.models import AgentTurn
from turns.retention.settings import RetentionSettings


@pytest.fixture
def engine(engine):
    """Whatever expired or was erased, every turn must still verify."""
    yield engine
    assert [fault for turn in AgentTurn.objects.all() for fault in faults_in_turn(turn)] == []


@pytest.fixture
def lifetimes(settings):
    def choose(**days):
        settings.RETENTION = RetentionSettings(**days)

    return choose
