import pytest

from agentops.sdk import Rejected, Run, StepFailed, ToolError, playbook, tool
from tools.base.limits import Limits
from tools.declaration.registry import loaded_tools
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.actions.retry import retry
from turns.models import AgentPlanItem
from turns.planners.playbook.changes import CodeChange
from turns.planners.playbook.declaration import loaded_playbooks


@pytest.fixture
def effects(engine):
    """Installs `act`, a write, and `look`, a read. Both refuse what is in `effects.broken`."""

    class Effects(list):
        broken = set()

    done = Effects()

    def record(what: str) -> dict:
        if what in done.broken:
            raise ToolError(f"{what} is down.")
        done.append(what)
        return {"did": what, "pair": (1, 2)}

    done.act = tool(name="act")(record)
    done.look = tool(name="look", mode="safe_readonly")(record)
    engine.install(done.act, done.look)
    return done


def test_three_rounds_of_review_repeat_nothing_and_show_the_edit(engine, effects, rita, ravi):
    @playbook
    def rounds(run: Run) -> list:
        ran = []
        for what in ("one", "two", "three"):
            run.call(effects.act, what=what)
            ran.append(run.last.arguments["what"])
        return ran

    engine.install(rounds)
    turn = engine.run("rounds")
    engine.approve(turn)
    second = engine.request(turn)
    edit(second.pk, reviewer=rita, seen_hash=second.action_hash, arguments={"what": "2"})
    engine.approve(turn, by=ravi)
    engine.approve(turn)

    assert effects == ["one", "2", "three"]
    assert turn.output_text == '["one", "2", "three"]'


def test_a_result_is_the_same_on_the_first_pass_and_on_replay(engine, effects):
    seen = []

    @playbook
    def twice(run: Run) -> None:
        seen.append(run.call(effects.look, what="it"))
        seen[-1]["pair"].append("changed by the playbook")
        run.call(effects.act, what="write")

    engine.install(twice)
    engine.approve(engine.run("twice"))
    assert seen == [{"did": "it", "pair": [1, 2, "changed by the playbook"]}] * 2
    assert effects == ["it", "write"]


def test_a_pause_makes_no_call_from_finally_or_except(engine, effects):
    @playbook
    def careful(run: Run) -> None:
        try:
            run.call(effects.act, what="write")
        except BaseException:
            run.call(effects.look, what="handler")
        finally:
            run.call(effects.look, what="cleanup")

    engine.install(careful)
    turn = engine.run("careful")
    assert (turn.status, effects, turn.items.count()) == ("awaiting_approval", [], 1)
    engine.approve(turn)
    assert effects == ["write", "cleanup"]


def test_a_playbook_that_swallows_its_pause_still_pauses(engine, effects):
    @playbook
    def greedy(run: Run) -> str:
        try:
            run.call(effects.act, what="write")
        except BaseException:
            return "All done"
        return "Really done"

    engine.install(greedy)
    assert engine.run("greedy").status == "awaiting_approval"


def test_a_retry_runs_only_the_step_that_ended_the_turn(engine, effects, olga):
    @playbook
    def pay(run: Run) -> None:
        try:
            run.call(effects.act, what="card")
        except StepFailed:
            run.call(effects.act, what="transfer")
        run.call(effects.act, what="mail")

    engine.install(pay)
    effects.broken = {"card", "mail"}
    turn = engine.run("pay")
    for _ in range(3):
        engine.approve(turn)
    assert (turn.status, turn.outcome, effects) == ("failed", "partly_done", ["transfer"])

    effects.broken = set()
    retry(turn.pk, actor=olga)
    engine.work(turn)
    assert (turn.status, effects) == ("completed", ["transfer", "mail"])
    assert turn.links.count() == 3  # The mail's approval still held.


def test_a_rejection_reaches_the_playbook_with_its_reason(engine, rita, outside):
    turn = engine.run("refund", order_id="1", amount="5")
    request = engine.request(turn)
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Too late.")
    engine.work(turn)
    assert (turn.output_text, turn.outcome) == ("Not refunded: Too late.", "declined")
    assert outside.refunds == []


def test_expiry_reaches_the_playbook_as_a_rejection(engine, effects, clock):
    @playbook
    def patient(run: Run) -> str:
        try:
            return run.call(effects.act, what="write")
        except Rejected as no:
            return no.code

    engine.install(patient)
    turn = engine.run("patient")
    clock.advance(hours=73)
    engine.work(turn)
    assert (turn.output_text, turn.outcome, effects) == ("expired", "expired", [])


@pytest.mark.parametrize(
    ("calls", "difference"),
    [(["other", "write"], 'asks for look {"what":"other"}'), ([], "ends before it")],
)
def test_code_that_no_longer_matches_its_journal_runs_nothing(
    engine, effects, olga, calls, difference
):
    planned = ["first", "write"]

    @playbook
    def changing(run: Run) -> None:
        for what in planned:
            run.call(effects.act if what == "write" else effects.look, what=what)

    engine.install(changing)
    turn = engine.run("changing")
    planned = calls
    engine.approve(turn)
    assert (turn.status, turn.error_code) == ("needs_operator", "playbook_changed")
    assert difference in turn.error
    assert effects == ["first"]

    planned = ["first", "write"]
    retry(turn.pk, actor=olga)
    engine.work(turn)
    assert (turn.status, effects) == ("completed", ["first", "write"])


@pytest.mark.parametrize("instead", [(), ("look", '{"what":"a. Restore it"}')])
def test_a_change_is_read_back_from_its_error_whatever_the_recorded_step_says(instead):
    sly = '{"memo":"x, but the playbook now asks for pay {}"}'
    items = [AgentPlanItem(ordinal=at, tool="act", proposed_text=sly) for at in (1, 10)]
    change = CodeChange(items[1], *instead)
    assert CodeChange.told_by(change.as_pause().error, items) == change
    assert CodeChange.told_by("Its input no longer fits.", items) is None


def test_a_worker_without_the_playbook_asks_for_an_operator(engine):
    turn = engine.submit("refund", order_id="1", amount="5")
    del loaded_playbooks["refund"]
    engine.work(turn)
    assert (turn.status, turn.error_code) == ("needs_operator", "playbook_missing")


@pytest.mark.parametrize("error", [KeyError("customer"), SystemExit(3)])
def test_a_fault_in_a_playbook_fails_the_turn_and_names_the_line(engine, error):
    @playbook
    def faulty(run: Run) -> None:
        raise error

    engine.install(faulty)
    turn = engine.run("faulty")
    assert (turn.status, turn.error_code) == ("failed", "playbook_error")
    assert type(error).__name__ in turn.error
    assert "test_playbooks.py, line" in turn.error


def test_a_playbook_cannot_call_a_write_directly(engine, outside):
    @playbook
    def shortcut(run: Run) -> None:
        loaded_tools["send_mail"](to="kim", body="Hello")

    engine.install(shortcut)
    assert "call it with run.call" in engine.run("shortcut").error
    assert outside.entries("mails") == []


def test_an_endless_playbook_stops_at_the_step_limit(engine, effects, settings):
    settings.LIMITS = Limits(steps=5)

    @playbook
    def endless(run: Run) -> None:
        while True:
            try:
                run.call(effects.look, what="again")
            except Exception:
                continue

    engine.install(endless)
    turn = engine.run("endless")
    assert (turn.status, turn.error_code, len(effects)) == ("needs_operator", "step_limit", 5)
