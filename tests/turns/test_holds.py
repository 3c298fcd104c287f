"""Outages, a tool's own limits, and an operator's pauses."""

import pytest

from agentops.sdk import Retry, Retryable, Run, ToolContext, ToolError, playbook
from agentops.testing import Failure, Point
from tools.base.clock import now
from tools.base.errors import Forbidden, Invalid
from tools.declaration.registry import loaded_tools
from tools.declaration.runner import Runner
from turns.actions.causes import act_on_all, causes
from turns.actions.pause import pause, probe, resume
from turns.actions.recheck import recheck
from turns.actions.retry import retry
from turns.engine.holds.releasing import release_held_turns
from turns.jobs.running import claim_job, run_job
from turns.models import AgentPlanItem, AgentTurn, Question, Service
from turns.workers import tasks

REFUND = {"order_id": "1042", "amount": "40"}


class Api:
    def __init__(self, error=None):
        self.error, self.calls = error, 0

    def fetch(self) -> str:
        self.calls += 1
        if self.error:
            raise self.error
        return "Fetched"


def many(engine, api, count, **options):
    first, _ = engine.attempt(api.fetch, **{"mode": "safe_readonly", **options})
    return [first, *(engine.again()[0] for _ in range(count - 1))]


def statuses():
    return sorted(AgentTurn.objects.values_list("status", flat=True))


def test_an_outage_uses_up_no_attempts_and_gets_one_probe_at_a_time(engine, clock, settings):
    settings.CIRCUITS = settings.CIRCUITS.model_copy(update={"first_probe_seconds": 60})
    api = Api(Retryable("Down."))
    many(engine, api, 20, retry=Retry(attempts=2, first_seconds=60))
    assert (api.calls, Service.objects.get().circuit) == (5, "open")

    for probes in range(1, 31):
        clock.advance(minutes=5)
        engine.work()
        assert api.calls == 5 + probes
    assert statuses() == ["waiting"] * 20
    assert max(AgentPlanItem.objects.values_list("attempts", flat=True)) <= 4

    api.error = None
    clock.advance(minutes=5)
    engine.work()
    assert (statuses(), api.calls) == (["completed"] * 20, 55)
    assert Service.objects.get().circuit == "closed"


@pytest.mark.parametrize(("allowance", "woken"), [(1, 1), (4, 4), (None, 12)])
def test_turns_resume_only_as_fast_as_the_circuit_allows(engine, clock, allowance, woken):
    Service.objects.create(name="tool:step", allowance=1, probe_at=clock.now().replace(year=2999))
    many(engine, Api(), 12)
    Service.objects.update(allowance=allowance, probe_at=None)
    release_held_turns()
    release_held_turns()
    assert statuses().count("planned") == woken


def test_refusals_open_no_circuit(engine):
    many(engine, Api(ToolError("No.")), 8)
    assert statuses() == ["completed"] * 8


def test_one_step_that_always_fails_opens_no_circuit(engine, clock):
    [turn] = many(engine, Api(Retryable()), 1, retry=Retry(attempts=9))
    for _ in range(9):
        clock.advance(hours=1)
        engine.work(turn)
    assert (turn.status, Service.objects.get().circuit) == ("failed", "closed")


def test_an_outage_does_not_put_every_write_in_doubt(engine, settings):
    settings.CIRCUITS = settings.CIRCUITS.model_copy(update={"first_probe_seconds": 60})
    many(engine, Api(OSError("Reset.")), 9, mode="mutating")
    assert statuses() == ["needs_operator"] * 5 + ["waiting"] * 4


def test_a_provider_has_a_circuit_and_an_operator_can_probe_it(engine, model, settings, olga):
    settings.CIRCUITS = settings.CIRCUITS.model_copy(update={"first_probe_seconds": 60})
    model.otherwise = lambda request: Failure(headers={"retry-after": "600"})
    last = [engine.run("support", "Hello") for _ in range(7)][-1]
    assert (len(model.requests), last.waiting_for) == (5, "outage")
    assert "the provider anthropic" in last.error

    model.otherwise = lambda request: "Hello."
    probe("provider:anthropic", actor=olga)
    engine.work(last)
    assert last.status == "completed"


def test_a_rate_is_kept_over_any_window(engine, clock):
    api = Api()
    last = many(engine, api, 8, rate="3/hour")[-1]
    assert (api.calls, last.waiting_for) == (3, "capacity")
    for minutes, calls in [(50, 3), (11, 6), (50, 6), (11, 8)]:
        clock.advance(minutes=minutes)
        engine.work()
        assert api.calls == calls


@pytest.mark.parametrize(
    ("scope", "name", "done"),
    [
        ("writes", "", 1),
        ("tool", "refund_order", 1),
        ("tool", "get_order", 0),
        ("agent", "refund", 0),
    ],
)
def test_nothing_that_is_paused_starts_until_it_is_resumed(
    engine, olga, outside, scope, name, done
):
    paused = pause(scope, name, actor=olga, reason="Audit.")
    turn = engine.run("refund", **REFUND)
    if engine.pending(turn):
        engine.approve(turn)
    assert (turn.waiting_for, turn.items.filter(attempts=1).count()) == ("pause", done)
    assert "Audit." in turn.error
    assert pause(scope, name, actor=olga) == paused

    resume(paused.pk, actor=olga)
    engine.work(turn)
    if engine.pending(turn):
        engine.approve(turn)
    assert (outside.refunds, turn.links.count()) == ([("1042", "40")], 1)


def test_a_grant_is_checked_again_after_a_pause(engine, olga, outside):
    paused, turn = pause("writes", actor=olga), engine.run("refund", **REFUND)
    engine.approve(turn)
    outside.set("balance-1042", 1)
    resume(paused.pk, actor=olga)
    engine.work(turn)
    assert (engine.request(turn).cause, outside.refunds) == ("facts_changed", [])


def test_a_paused_agent_calls_no_model_and_others_go_on(engine, model, olga):
    pause("agent", "support", actor=olga)
    assert (engine.run("support", "Hello").waiting_for, model.requests) == ("pause", [])
    assert engine.run("refund", **REFUND).status == "awaiting_approval"


def test_only_an_operator_pauses_and_only_what_exists(engine, rita, olga):
    with pytest.raises(Forbidden):
        pause("writes", actor=rita)
    with pytest.raises(Invalid, match="Did you mean 'refund_order'"):
        pause("tool", "refund_ordr", actor=olga)
    with pytest.raises(Forbidden):
        resume(pause("writes", actor=olga).pk, actor=rita)


def run_the_job(job):
    with Runner() as runner:
        run_job(claim_job(), runner)
    job.refresh_from_db()


def test_all_turns_that_share_a_cause_are_retried_with_a_report(transactional_db, engine, olga):
    api = Api(Retryable("Down."))
    turns = many(engine, api, 3, retry=Retry(attempts=1))
    other = engine.run("refund", order_id="missing", amount="1")
    shared, _ = causes(olga)
    assert (shared.code, shared.source, shared.count) == ("retryable", "tool:step", 3)

    cause = {"status": shared.status, "code": shared.code, "source": shared.source}
    job = act_on_all("retry", actor=olga, reason="It is back.", **cause)
    retry(turns[1].pk, actor=olga)
    engine.work()
    api.error = None
    run_the_job(job)
    engine.work(*turns, other)

    assert [row["done"] for row in job.report] == [True, False, True]
    assert [each.status for each in turns] == ["completed", "failed", "completed"]
    assert other.status == "failed"
    assert turns[0].events.get(type="turn_retried").note == "It is back."


def test_all_turns_that_wait_for_one_pause_are_cancelled(transactional_db, engine, olga, sam):
    pause("agent", "refund", actor=olga)
    for _ in range(3):
        engine.run("refund", **REFUND)
    cause = {"status": "waiting", "code": "pause", "source": "agent:refund", "reason": "Bad batch."}
    with pytest.raises(Forbidden):
        act_on_all("cancel", actor=sam, **cause)
    run_the_job(act_on_all("cancel", actor=olga, **cause))
    assert statuses() == ["cancelled"] * 3


def test_a_waiting_request_sets_no_timer_once_its_facts_are_back(engine, clock, rita):
    turn, tool = engine.run("refund", **REFUND), loaded_tools["refund_order"]
    request, hook = engine.request(turn), tool.facts_hook
    tool.facts(Api(Retryable()).fetch)
    recheck(request.pk, actor=rita)
    engine.work()
    tool.facts_hook = hook
    clock.advance(minutes=1)
    engine.work(turn)
    assert turn.wake_at == request.remind_at


@pytest.mark.parametrize("error", [Retryable("Down."), ConnectionError("Down.")], ids=repr)
def test_a_waiting_request_outlasts_an_outage_of_its_facts(engine, clock, rita, outside, error):
    turn, tool = engine.run("refund", **REFUND), loaded_tools["refund_order"]
    request, hook, api = engine.request(turn), tool.facts_hook, Api(error)
    tool.retry = Retry(attempts=2, first_seconds=0, longest_seconds=0)
    tool.facts(api.fetch)
    recheck(request.pk, actor=rita)
    for _ in range(8):
        engine.work(turn, request)
        assert (turn.status, request.status) == ("awaiting_approval", "pending")
        rest = (turn.wake_at - now()).total_seconds()
        clock.advance(seconds=rest)
    assert (api.calls, rest > 100) == (8, True)
    assert turn.items.get(tool="refund_order").failures == 0

    tool.facts_hook = hook
    engine.approve(turn)
    assert (turn.status, len(outside.refunds)) == ("completed", 1)


def test_a_hook_that_says_no_ends_a_waiting_request(engine, rita):
    turn = engine.run("refund", **REFUND)
    request = engine.request(turn)
    loaded_tools["refund_order"].facts(Api(ToolError("The order is gone.")).fetch)
    recheck(request.pk, actor=rita)
    engine.work(turn, request)
    assert (turn.status, request.status) == ("failed", "withdrawn")


def test_a_step_that_still_fails_after_an_outage_runs_out_and_holds_nobody(engine, clock):
    api, poisoned = Api(Retryable("Down.")), []

    def fetch(ctx: ToolContext) -> str:
        if ctx.turn_id in poisoned:
            raise Retryable("Never.")
        return api.fetch()

    first, _ = engine.attempt(fetch, mode="safe_readonly")
    poisoned.append(str(first.pk))
    for _ in range(5):
        engine.again()
    api.error = None
    for _ in range(8):
        clock.advance(minutes=10)
        engine.work()
    assert statuses() == ["completed"] * 5 + ["failed"]
    assert Service.objects.get().circuit == "closed"


def test_workers_that_leave_a_hung_facts_hook_do_not_count_as_lost(engine, clock):
    loaded_tools["refund_order"].facts(Api(Retryable()).fetch)
    loaded_tools["refund_order"].retry = Retry(attempts=20)
    turn = engine.submit("refund", **REFUND)
    for _ in range(8):
        engine.crash(Point.PAUSING)
        clock.advance(hours=1)
    engine.work(turn)
    assert turn.status == "waiting"


def test_a_paused_agent_asks_nobody_and_computes_nothing(engine, olga):
    def curious(run: Run) -> None:
        run.ask("Why?")

    def payer(run: Run) -> None:
        run.call(loaded_tools["refund_order"], **REFUND)

    for declared in map(playbook, (curious, payer)):
        engine.install(declared)
        pause("agent", declared.name, actor=olga)
        turn = engine.run(declared.name)
        assert (turn.error_code, turn.links.count(), Question.objects.count()) == ("pause", 0, 0)


def test_each_claim_takes_one_step_however_long_others_have_waited(engine, monkeypatch):
    monkeypatch.setattr(tasks, "SHARE_SECONDS", -1)
    turns = [engine.submit("refund", **REFUND) for _ in range(2)]
    for _ in range(4):
        tasks.advance_a_turn()
    assert [len(engine.pending(turn)) for turn in turns] == [1, 1]
