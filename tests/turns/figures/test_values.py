"""Each figure against turns that really ran."""

import math
import random
from datetime import date, datetime, timedelta

import pytest
from django.utils import timezone

from agentops.sdk import Retry, Run
from agentops.testing import Failure, Point, Reply
from agentops.testing.replies import text
from tests.turns.figures.story import figures
from tools.base.clock import now
from tools.base.errors import Conflict, Forbidden, NotFound
from turns.actions.confirm_duplicate import confirm_duplicate
from turns.actions.edit import edit
from turns.actions.resolve import resolve
from turns.actions.retry import retry
from turns.audit.content import Content
from turns.models import Agent, AgentTurn, AgentVersion, Reading
from turns.models.figures import Tally
from turns.reports.figures.filling import catch_up
from turns.reports.figures.measures import Entry
from turns.reports.figures.periods import period_of
from turns.reports.figures.summaries import report
from turns.reports.figures.tallies import retally


def minutes(seconds):
    return round(seconds / 60)


def test_with_nothing_to_measure_no_figure_is_zero(engine):
    assert {each.value for each in figures().values()} == {None}
    engine.play(idle)
    measured = {name for name, each in figures().items() if each.value is not None}
    assert measured == {"throughput", "outcomes", "latency", "queue_wait"}


def idle(run: Run) -> str:
    return "Done"


def test_ends_and_waits_are_counted_and_timed(story, engine):
    story.refund(queued=4, decided=20, resumed=6)
    story.refund(queued=8, decided=60, resumed=12)
    story.refund(queued=2, decided=100, resumed=18, then="reject")
    engine.run("refund", order_id="missing", amount="1")
    found = figures()
    assert found["throughput"].value == 4
    assert found["outcomes"].value == 0.5
    assert found["outcomes"].kinds == {"done": 2, "declined": 1, "not_done": 1}
    timed = ("latency", "queue_wait", "time_to_decision", "approval_resume")
    assert [(minutes(found[n].value), minutes(found[n].p95), found[n].rows) for n in timed] == [
        (30, 120, 4),
        (6, 18, 7),
        (60, 100, 3),
        (6, 12, 2),
    ]
    parts = found["latency"].parts
    assert (minutes(parts["queue"] * 4), minutes(parts["human"] * 4)) == (50, 180)
    assert (found["duplicates_prevented"].value, found["duplicates_prevented"].measured) == (0, 2)


def test_only_the_last_approval_decides_and_an_edit_does_too(story, engine, clock, ravi, rita):
    engine.rules({"tool": "refund_order", "effect": "require", "quorum": 2})
    turn = story.refund(decided=10)
    assert figures()["time_to_decision"].value is None
    clock.advance(minutes=15)
    engine.approve(turn, by=ravi)
    request = engine.request(story.refund(then=""))
    arguments = {"order_id": "7", "amount": "1"}
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=arguments)
    found = figures()["time_to_decision"]
    assert (found.kinds, minutes(found.p95)) == ({"approved": 1, "edited": 1}, 25)


def test_the_queues_are_as_old_as_their_oldest(story, engine, clock):
    story.refund(then="")
    clock.advance(minutes=30)
    engine.submit("refund", session="one", order_id="1", amount="1")
    engine.submit("refund", session="one", order_id="2", amount="1")  # It wants no worker yet.
    clock.advance(minutes=10)
    found = figures()
    assert (minutes(found["queue_age"].value), found["queue_age"].rows) == (10, 1)
    assert (minutes(found["request_age"].value), found["request_age"].rows) == (40, 1)


def test_waiting_behind_an_earlier_turn_is_no_wait_for_a_worker(story, engine, clock):
    first = engine.run("refund", session="one", order_id="1", amount="1")
    engine.submit("refund", session="one", order_id="missing", amount="1")
    clock.advance(hours=3)
    engine.approve(first)
    found = figures()
    assert (found["queue_wait"].rows, minutes(found["queue_wait"].p95)) == (3, 0)
    assert minutes(found["latency"].parts["queue"]) == 90


def test_an_unknown_price_is_counted_apart(chatting, engine, settings):
    known = settings.DEFAULT_MODEL
    settings.DEFAULT_MODEL = "anthropic/unheard-of"
    engine.publish_agent("odd", tools=[])
    settings.DEFAULT_MODEL = known
    chatting.model.script("Hello.")
    assert engine.run("odd", "Hi").cost is None
    assert (figures()["cost"].value, figures()["cost"].kinds) == (None, {"unpriced": 1})
    spent = chatting.chat(1000, 3000).cost + chatting.chat(500).cost
    assert figures()["cost"].value == float(spent) > 0
    assert figures()["cost"].kinds == {"unpriced": 1, "priced": 2}


def test_a_session_grows_from_its_first_prompt_to_its_latest(chatting, engine, clock, model):
    chatting.chat(100, session="long")
    assert figures()["context_growth"].value is None
    chatting.chat(300, 700, session="long")
    assert figures()["context_growth"].value == 600
    broken = Reply([text("Ship")], input_tokens=1500, breaks_after=3, error=Failure())
    model.script(broken, Reply([text("Shipped.")], input_tokens=1500))
    turn = engine.run("support", "And now?", session="long")
    clock.advance(minutes=1)
    engine.work(turn)
    assert turn.items.get().attempts == 2
    found = figures()["context_growth"]
    assert (found.value, found.rows) == (1400, 1)


def test_a_resume_is_judged_by_what_follows_it(story, engine):
    story.lost_resume()  # Lost once, and then it went on.
    turn = story.refund(then="")
    story.decide(turn)
    engine.crash(Point.WRITE_RETURNED)  # It went on, and the next one finds a doubt.
    engine.work()
    found = figures()["resume_success"]
    assert found.kinds == {"went_on": 2, "worker_lost": 1, "needs_operator": 1}
    assert found.value == 0.5


def test_a_request_whose_facts_changed_is_stale(story, home):
    story.refund()
    story.refund(then="reject")
    story.stale(home)
    found = figures()["stale_checkpoints"]
    assert (found.value, found.rows) == (0.25, 4)


def test_a_retried_turn_counts_once_at_its_latest_end(engine, clock, olga):
    turn = engine.run("refund", order_id="missing", amount="1")
    assert figures("1h")["throughput"].value == 1
    clock.advance(days=2)
    retry(turn.pk, actor=olga)
    assert figures()["throughput"].value is None
    engine.work()
    assert (figures()["throughput"].value, figures("1h")["throughput"].value) == (1, 1)
    assert minutes(figures()["latency"].value) == 0
    assert figures()["resume_success"].kinds == {"went_on": 1}


def test_a_duplicate_is_prevented_only_if_the_effect_was_found(story, engine, olga):
    story.lost_payment()
    for outcome, prevented in (("not_committed", 1), ("committed", 2)):
        turn = story.refund(then="")
        story.decide(turn)
        engine.crash(Point.WRITE_RETURNED)
        engine.work()
        resolve(turn.items.last().pk, actor=olga, outcome=outcome, note="I looked.")
        engine.work()
        assert figures()["duplicates_prevented"].value == prevented
    assert figures()["duplicates_confirmed"].value == 0


def test_an_operator_confirms_a_duplicate_and_can_take_that_back(story, olga, sam, ada):
    turn = story.refund()
    read, write = turn.items.all()
    for user, item, refusal in (
        (sam, write, Forbidden),
        (ada, write, NotFound),
        (olga, read, Conflict),
    ):
        with pytest.raises(refusal):
            confirm_duplicate(item.pk, actor=user, note="Twice")
    for happened_twice in (True, False):
        confirm_duplicate(write.pk, actor=olga, note="I looked.", happened_twice=happened_twice)
        with pytest.raises(Conflict):
            confirm_duplicate(write.pk, actor=olga, note="Again", happened_twice=happened_twice)
        assert figures()["duplicates_confirmed"].value == int(happened_twice)
    turn.refresh_from_db()
    content = Content(turn, turn.session.salt)
    assert [fault for event in turn.events.all() for fault in content.check(event)] == []
    assert list(content.finish(turn.last_seq)) == []


def test_trials_are_left_out(chatting, engine):
    turns = [chatting.chat(100, 200), chatting.refund(then="")]
    turns.append(engine.submit("support", "Waiting"))
    for turn in turns:
        trial = AgentVersion.objects.get(pk=turn.version_id)
        trial.pk, trial.number, trial.author = None, 0, engine.requester
        trial.save()
        AgentTurn.objects.filter(pk=turn.pk).update(version=trial)
    assert {each.value for each in figures().values()} == {None}


@pytest.mark.parametrize(
    "zone", ["UTC", "Asia/Kathmandu", "America/St_Johns", "Australia/Lord_Howe"]
)
def test_days_are_the_persons_own_and_medians_are_within_a_tenth(engine, zone):
    """The clocks change in this range, by an hour in St John's and by half on Lord Howe."""
    agent, chance = Agent.objects.first(), random.Random(1)
    begin = datetime.fromisoformat("2026-03-05T00:00Z")
    times = [begin + timedelta(days=chance.uniform(0, 35)) for _ in range(400)]
    values = {at: round(chance.lognormvariate(9, 2)) for at in times}
    entries = [Entry(None, agent.pk, "queue_wait", 1, at, "", n) for at, n in values.items()]
    Tally.objects.bulk_create(retally([], entries))
    first = date(2026, 3, 7)
    with timezone.override(zone):
        days = [timezone.localdate(at) for at in times]
        found = report(period_of("", first, date(2026, 4, 6)), [agent.pk]).results["queue_wait"]
        hours = period_of("", date(2026, 3, 8), date(2026, 3, 8)).edges[1:]
    wanted = [first + timedelta(days=number) for number in range(31)]
    assert [bar.rows for bar in found.bars] == [days.count(day) for day in wanted]
    assert len(hours) == (23 if zone == "America/St_Johns" else 24)
    inside = sorted(values[at] for at, day in zip(times, days, strict=True) if day in wanted)
    for share, value in ((0.5, found.whole.value), (0.95, found.whole.p95)):
        assert value * 1000 == pytest.approx(inside[math.ceil(share * len(inside)) - 1], rel=0.1)


def test_each_preset_ends_with_the_bar_that_holds_this_moment():
    with timezone.override("Asia/Kathmandu"):
        for preset, bars, days in (
            ("1h", 12, 1 / 24),
            ("24h", 24, 1),
            ("30d", 30, 30),
            ("90d", 13, 90),
        ):
            before, period = now(), period_of(preset)
            assert len(period.edges) == bars + 1
            assert period.edges[-2] <= now()
            assert before < period.until == period.since + timedelta(days=days)


def test_a_write_that_was_sent_again_is_no_prevented_duplicate(engine, olga, clock):
    def pay() -> None:
        raise OSError("The line dropped.")

    turn, item = engine.attempt(pay, idempotent=True, retry=Retry(attempts=2))
    clock.advance(minutes=10)
    engine.work(turn)
    resolved = resolve(item.pk, actor=olga, outcome="committed", note="It is on the statement.")
    engine.work()
    catch_up()

    assert resolved.attempts == 2
    assert Reading.objects.get(measure="write").kind == "doubted"
