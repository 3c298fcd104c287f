import random

from django.conf import settings

from tests.agentops.console.pages import visit
from tests.turns.figures.story import Story, fill
from turns.actions.confirm_duplicate import confirm_duplicate

DASHBOARD = "/admin/dashboard/"


def pages(engine, cast):
    olga, story, chance = cast.olga, Story(engine, cast.clock, cast.model), random.Random(3)
    yield "dashboard-first-use", visit(olga, DASHBOARD)
    for day in range(7):
        cast.clock.advance(hours=22)
        _a_day(story, chance, day)
    twice = story.lost_payment("שלם לספק " + "a-very-long-reference-" * 8)
    confirm_duplicate(twice.items.get().pk, actor=olga, note="Two on the statement.")
    story.chat(900, 4000, message="أين طلبي؟ " * 20)
    engine.submit("refund", order_id="1042", amount="240")
    fill()
    cast.clock.advance(minutes=3)
    yield "dashboard", visit(olga, DASHBOARD)
    yield "dashboard-latency", visit(olga, f"{DASHBOARD}latency/", {"range": "24h"})
    yield "dashboard-writes", visit(olga, f"{DASHBOARD}duplicates_confirmed/?kind=all&range=24h")
    yield "dashboard-duplicate", visit(olga, f"{DASHBOARD}duplicates/{twice.items.get().pk}/")
    story.chat(900)
    cast.clock.advance(minutes=10)
    yield "dashboard-behind", visit(olga, DASHBOARD, {"range": "30d", "agent": "support"})


def _a_day(story, chance, day):
    for _ in range(chance.randint(1, 4)):
        story.refund(
            queued=chance.uniform(0, 2),
            decided=chance.uniform(3, 40),
            resumed=chance.uniform(0, 1),
            then=chance.choice(["approve", "approve", "approve", "reject"]),
            order=str(chance.randint(1000, 1999)),
        )
    for _ in range(chance.randint(1, 2)):
        story.chat(900, chance.randint(1500, 9000))
    if day % 3 == 0:
        story.engine.run("refund", order_id="missing", amount="12")
        story.stale(settings.HOME)
    if day % 4 == 1:
        story.lost_resume()
        story.lost_payment()
