import pytest

from agentops.gateway.exchange import Caller, begin
from turns.models import AgentTurn

SERVED = '[gateway]\ntools = ["*"]\nwait_seconds = 0\n'


class Gateway:
    """Calls as the server makes them, with the workers running in place of its wait."""

    def __init__(self, engine):
        self.engine = engine

    def ask(self, tool, /, *, by=None, **arguments):
        exchange = begin(Caller(by or self.engine.requester, "http://console"), tool, arguments)
        self.engine.work()
        return exchange.answer().structured

    def refund(self, amount="25", **more):
        return self.ask("refund_order", order_id="7", amount=amount, **more)

    def status(self, answer, **more):
        return self.ask("agentops_status", handle=answer["handle"], **more)

    def repeat(self, answer, **more):
        return self.ask("agentops_repeat", handle=answer["handle"], **more)

    def turn(self, answer):
        return AgentTurn.objects.get(pk=answer["handle"])

    def request(self, answer):
        return self.engine.request(self.turn(answer))

    def approve(self, answer):
        self.engine.approve(self.turn(answer))


@pytest.fixture
def gateway(engine, configure):
    configure(SERVED)
    return Gateway(engine)
