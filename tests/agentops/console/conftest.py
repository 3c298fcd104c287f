import pytest

from agentops.sdk import Run, playbook
from tests.agentops.trouble import trouble  # noqa: F401


@pytest.fixture
def refund(engine):
    """A turn that waits for a reviewer."""
    return engine.run("refund", order_id="1042", amount="240.00")


@pytest.fixture
def asked(engine, refund):
    return engine.request(refund)


@pytest.fixture
def propose(engine):
    """Have a playbook call a tool. Return the request that comes of it."""

    def propose(tool, **arguments):
        @playbook
        def caller(run: Run) -> str:
            run.call(tool, **arguments)
            return "Called"

        engine.install(tool, caller)
        return engine.request(engine.run("caller"))

    return propose
