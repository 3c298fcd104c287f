import pytest

from tests.agentops.api.caller import Caller
from tests.agentops.trouble import trouble  # noqa: F401


@pytest.fixture
def api(engine):
    """`api(user)` calls the API, in this process, with a new token of that user's."""
    return Caller


@pytest.fixture
def waiting(engine):
    """Sam's refund of 40 on order 7, which waits for a reviewer."""
    return engine.run("refund", order_id="7", amount="40")
