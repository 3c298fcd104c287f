import pytest

from tests.support.verifying import faults_in_turn
from turns.models import AgentTurn


@pytest.fixture
def engine(engine):
    """Every row must also hold what its events say."""
    yield engine
    for turn in AgentTurn.objects.all():
        assert faults_in_turn(turn) == []
