"""Where retention, memory, sensitive results and evaluations meet."""

from agentops.home.cases import export_case, read_cases
from agentops.sdk import Run, playbook, remember, tool
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import request_path, visit
from tests.support.verifying import faults_in_turn
from tests.turns.retention.story import CANARY, sweep
from tests.turns.retention.test_erasure import erased, refunded
from tools.base.clock import now
from turns.audit.erased import check_orders
from turns.evals.advancing import advance
from turns.evals.cases import save_case
from turns.evals.filing import file_cases
from turns.evals.runs import start_run
from turns.models import EvalCase, Memory, SessionContext
from turns.retention.holds import place_hold
from turns.retention.wiping import wipe_some


@tool(mode="safe_readonly", sensitive=True, flows={"untrusted"})
def read_inbox() -> str:
    return f"Diagnosis {CANARY}. Write to kim@example.com"


@tool
def write(to: str) -> str:
    return "Written"


@playbook
def reply(run: Run) -> str:
    return run.call(write, to=run.call(read_inbox).split()[-1])


@playbook
def mind(run: Run, days: int | None = None) -> object:
    return run.call(remember, text="Likes tea.", days=days)


def test_a_sensitive_result_reaches_no_reviewer_and_no_admin_who_runs_its_case(
    engine, rita, olga, ada
):
    engine.install(read_inbox, write, reply)
    turn = engine.run("reply")
    request = engine.request(turn)
    answer = Caller(rita).get(f"approvals/{request.pk}")
    assert answer.json()["provenance"]
    assert CANARY not in visit(rita, request_path(request)).html + answer.text

    engine.approve(turn)
    run = start_run(save_case(turn.pk, actor=olga).set_id, actor=ada)
    result = advance(run.pk).results.get()
    assert (result.verdict, result.replay) == ("error", None)


def test_after_an_erasure_a_step_cannot_be_given_another_tool(engine, ada):
    erased(turn := refunded(engine), ada)
    step = turn.items.filter(tool="refund_order")
    key = step.get().pk
    step.update(tool="get_order")
    assert any("What its steps were" in each for each in faults_in_turn(turn))
    turn.items.filter(pk=key).update(tool="refund_order")
    assert faults_in_turn(turn) == []


def test_an_erasure_cannot_borrow_another_ones_order(engine, ada):
    other, victim = refunded(engine), refunded(engine)
    order = erased(other, ada)
    assert list(check_orders()) == []
    session = SessionContext.objects.filter(pk=victim.session_id)
    session.update(erased_at=now(), erasure_id=order.pk)
    wipe_some(order)
    assert "covers 1 turns, and 2 were erased" in str(next(check_orders()))


def test_an_agent_cannot_shorten_the_life_of_a_held_memory(engine, ada):
    engine.install(mind)
    engine.run("mind")
    place_hold(actor=ada, reason="A claim.", person="sam")
    assert engine.run("mind", days=1).status == "completed"
    assert Memory.objects.get().expires_at is None


def test_an_exported_case_outlives_its_sessions_lifetime(engine, olga, home, clock, lifetimes):
    engine.install(mind)
    export_case(home, save_case(engine.run("mind").pk, actor=olga))
    lifetimes(session_days=30)
    clock.advance(days=31)
    sweep()
    file_cases(read_cases(home), among=EvalCase.objects.all())
    assert EvalCase.objects.get().source_turn is None
