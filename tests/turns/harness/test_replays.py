import pytest

from agentops.sdk import Run, StepFailed, Task, playbook, tool
from agentops.testing import call, thinking
from tests.support.talking import said
from tools.base.errors import Conflict, Forbidden
from tools.declaration.registry import loaded_tools
from turns.actions.edit import edit
from turns.actions.replay import fork
from turns.models import Question
from turns.planners.playbook.declaration import loaded_playbooks

LOOK = call("get_order", {"order_id": "1"})
REFUND = call("refund_order", {"order_id": "1", "amount": "5"})


@pytest.fixture
def source(engine, model):
    model.script("Hello.", [thinking("Hm."), LOOK], REFUND, "Refunded.")
    engine.run("support", "I am Kim.", session="s")
    turn = engine.run("support", "Refund 1.", session="s")
    engine.approve(turn)
    model.requests.clear()
    return turn


def replayed(engine, source, actor, **options):
    turn = fork(source.pk, actor=actor, **options)
    engine.work(turn)
    return turn


def test_a_replay_asks_the_model_again_and_answers_tools_from_the_record(
    engine, model, source, olga, outside
):
    engine.rules({"tool": "refund_order", "effect": "allow"})
    model.script(call("refund_order", '{"amount": 5, "order_id": "1", "notify": true}'), "Again.")
    turn = replayed(engine, source, olga, prompt="Be quick.", model="anthropic/claude-haiku-4-5")
    first = model.requests[0]
    assert (first["system"], first["model"]) == ("Be quick.", "claude-haiku-4-5")
    assert said(first).splitlines() == ["I am Kim.", "Hello.", "Refund 1."]
    assert model.results()[0]["content"] == '{"refunded": "5"}'
    assert (turn.output_text, turn.links.count(), len(outside.refunds)) == ("Again.", 0, 1)
    assert source.session.turns.count() == 2


def test_a_fork_keeps_the_replies_before_its_step(engine, model, source, olga):
    model.script("No refund after all.")
    turn = replayed(engine, source, olga, from_ordinal=3)
    assert list(turn.items.values_list("recorded_as", flat=True)) == [1, 2, None]
    assert (len(model.requests), "Kim" in model.results()[0]["content"]) == (1, True)
    assert "thinking" not in str(model.requests[0]["messages"])


def test_a_call_that_the_record_lacks_does_not_run_even_if_a_rule_allows_it(
    engine, model, source, olga, outside
):
    engine.rules({"tool": "refund_order", "effect": "allow"})
    other = {"order_id": "2"}
    model.script([call("get_order", other), call("refund_order", other | {"amount": 9})], "Oh.")
    turn = replayed(engine, source, olga)
    assert all("record has no result" in each["content"] for each in model.results())
    assert (len(outside.refunds), "tool_started" in engine.events(turn)) == (1, False)


def test_a_playbook_replays_with_new_code_and_waits_for_nobody(engine, olga, rita, ravi, outside):
    reads = []

    @tool(mode="safe_readonly")
    def count() -> int:
        reads.append(1)
        return len(reads)

    def steps(run):
        ran = [run.call(count), str(run.uuid())]
        run.call(loaded_tools["refund_order"], order_id="1", amount=100)
        return [*ran, run.last.arguments["amount"]]

    def work(run: Run) -> list:
        return steps(run)

    engine.install(count)
    source = engine.play(work)
    request = engine.request(source)
    changed = {"order_id": "1", "amount": "40"}
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=changed)
    engine.approve(source, by=ravi)

    def work(run: Run) -> list:
        run.sleep(3600)
        child = Task(loaded_playbooks["refund"], input={"order_id": "1", "amount": 1})
        run.tasks([child], return_errors=True)
        with pytest.raises(StepFailed):
            run.ask("Sure?")
        return steps(run)

    engine.install(playbook(work))
    turn = replayed(engine, source, olga)
    assert (turn.output_text, '"40"' in turn.output_text) == (source.output_text, True)
    assert (reads, len(outside.refunds), turn.children.count()) == ([1], 1, 0)
    assert not Question.objects.exists()


def test_only_an_operator_replays_and_only_what_has_ended(engine, source, sam, olga):
    with pytest.raises(Forbidden):
        fork(source.pk, actor=sam)
    with pytest.raises(Conflict):
        fork(engine.run("refund", order_id="1", amount=5).pk, actor=olga)
