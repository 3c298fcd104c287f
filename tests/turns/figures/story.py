"""Turns of every sort that a figure counts, run by the real engine under a moved clock."""

from agentops.sdk import Run, playbook, tool
from agentops.testing import Point, Reply, call
from agentops.testing.replies import text
from tests.support.outside import Outside
from turns.actions.approve import approve
from turns.actions.confirm_duplicate import confirm_duplicate
from turns.actions.reject import reject
from turns.models import Agent
from turns.reports.figures.filling import catch_up
from turns.reports.figures.periods import period_of
from turns.reports.figures.summaries import report


def fill():
    while catch_up():
        pass


def figures(preset="7d"):
    fill()
    found = report(period_of(preset), list(Agent.objects.values_list("pk", flat=True)))
    return {name: result.whole for name, result in found.results.items()}


class Story:
    def __init__(self, engine, clock, model=None):
        self.engine, self.clock, self.model = engine, clock, model

    def refund(self, *, queued=0, decided=0, resumed=0, then="approve", order="7"):
        """The times are in minutes."""
        engine = self.engine
        turn = engine.submit("refund", order_id=order, amount="40")
        self.clock.advance(minutes=queued)
        engine.work(turn)
        if then:
            self.clock.advance(minutes=decided)
            self.decide(turn, then)
            self.clock.advance(minutes=resumed)
            engine.work(turn)
        return turn

    def decide(self, turn, verdict="approve"):
        request = self.engine.request(turn)
        vote = {"reviewer": self.engine.reviewer, "seen_hash": request.action_hash}
        if verdict == "approve":
            approve(request.pk, **vote)
        else:
            reject(request.pk, reason="No", **vote)

    def stale(self, home):
        """Approved after its facts changed, and then asked for again."""
        turn = self.refund(then="", order="moving")
        outside = Outside(home)
        outside.set("balance-moving", outside.get("balance-moving", 500) - 1)
        self.engine.approve(turn)
        return turn

    def chat(self, *prompts, session=None, message="Where is order 7?"):
        """One turn, with a model call of so many tokens for each of `prompts`."""
        looks = [Reply([call("get_order", {"order_id": "7"})], input_tokens=n) for n in prompts]
        self.model.script(*looks[:-1], Reply([text("Shipped.")], input_tokens=prompts[-1]))
        return self.engine.run("support", message, session=session)

    def lost_payment(self, summary="Pay the supplier"):
        """The worker dies after the effect, which the hook then finds."""

        @tool(summary=summary)
        def pay() -> str:
            return "Paid"

        pay.reconcile(lambda: "Found")

        @playbook
        def payment(run: Run) -> str:
            return run.call(pay)

        self.engine.install(pay, payment)
        turn = self.engine.run("payment")
        self.decide(turn)
        self.engine.crash(Point.WRITE_RETURNED)
        self.engine.work(turn)
        return turn

    def lost_resume(self):
        turn = self.refund(then="")
        self.decide(turn)
        self.engine.crash(Point.CLAIMED)
        self.engine.work(turn)
        return turn

    def of_everything(self, home, operator):
        twice = self.refund(queued=1, decided=10, resumed=2)
        confirm_duplicate(twice.items.last().pk, actor=operator, note="Two on the statement.")
        self.refund(decided=30, then="reject")
        self.chat(100, 400)
        fill()
        self.clock.advance(days=1)
        self.engine.run("refund", order_id="missing", amount="1")
        self.stale(home)
        self.lost_payment()
        self.lost_resume()
        self.chat(200, 900)
        self.engine.submit("refund", order_id="8", amount="1")
        fill()
