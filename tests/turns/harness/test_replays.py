import pytest
from django.core.files.base import ContentFile

from agentops.sdk import Run, SecretStr, StepFailed, Task, playbook, tool
from agentops.testing import Point, Reply, call, text, thinking
from tests.support.talking import answering, is_for_a_summary, said, set_window
from tools.base import clock
from tools.base.errors import Conflict, Forbidden, Invalid, KeyReused
from tools.declaration.registry import loaded_tools
from turns.actions import replay as forking
from turns.actions.answer import answer
from turns.actions.cancel import cancel
from turns.actions.edit import edit
from turns.actions.publish import AgentFile, Definition, publish
from turns.actions.reject import reject
from turns.actions.replay import fork
from turns.actions.upload import upload
from turns.context.notes import add_note
from turns.engine.recording import Recording
from turns.models import Agent, AgentTurn, Question, Replay, SessionContext
from turns.planners.playbook.declaration import loaded_playbooks
from turns.reports.comparison import compare

pytestmark = pytest.mark.once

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
    model.script(
        call("refund_order", '{"amount": "5.00", "order_id": "1", "notify": true}'), "Again."
    )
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


def is_faithful(turn):
    """It took its source's steps, and ended as that did."""
    found = compare(turn.pk, turn.requester)
    return found.divergence is None and found.is_output_same and bool(found.pairs)


def test_no_write_runs_even_if_the_record_fails_to_answer_it(
    engine, model, source, olga, outside, monkeypatch
):
    monkeypatch.setattr(Recording, "answer", lambda self, item: None)
    for rules in ([], [{"tool": "*", "effect": "allow"}]):
        engine.rules(*rules)
        model.script([REFUND, REFUND], "Done.")
        turn = replayed(engine, source, olga)
        assert (turn.status, turn.links.count(), len(outside.refunds)) == ("completed", 0, 1)


def test_a_write_that_is_made_twice_is_answered_once(engine, model, source, olga):
    model.script([LOOK, LOOK, REFUND, REFUND], "Done.")
    calls = replayed(engine, source, olga).items.filter(kind="tool")
    assert [each.status for each in calls] == ["committed"] * 3 + ["rejected"]


def test_a_replay_survives_a_crash_and_keeps_each_reply_once(engine, model, source, olga, outside):
    model.otherwise = lambda request: "Refunded."
    for point in (Point.CLAIMED, Point.MODEL_ANSWERED, Point.MODEL_STORED, Point.ENDING):
        turn = fork(source.pk, actor=olga, from_ordinal=5)
        engine.crash(point)
        engine.work(turn)
        assert list(turn.items.values_list("recorded_as", flat=True)) == [1, 2, 3, 4, None]
        assert (is_faithful(turn), len(outside.refunds)) == (True, 1)


def test_a_replay_of_a_replay_keeps_its_past_and_its_prompt_but_not_on_another_version(
    engine, model, source, olga
):
    model.script(LOOK, "First.", "Second.", "Third.")
    first = replayed(engine, source, olga, prompt="Be quick.")
    replayed(engine, first, olga, from_ordinal=3)
    assert model.requests[-1] == model.requests[-2]
    assert said(model.requests[-1]).startswith("I am Kim.")
    engine.publish_agent("support", tools=["get_order"])
    replayed(engine, first, olga, version=Agent.objects.get(name="support").current_version)
    assert model.requests[-1]["system"] == "Help."


def test_a_playbook_keeps_the_answers_to_prompts_that_it_still_words_the_same(engine, model, olga):
    words = ["One?", "Two?"]

    def talk(run: Run) -> list:
        return [run.prompt(each, tools=["get_order"]) for each in words]

    model.script(LOOK, "A", "B", "C", "D")
    source = engine.play(talk)
    assert is_faithful(replayed(engine, source, olga, from_ordinal=7))
    assert replayed(engine, source, olga, from_ordinal=5).output_text == '["A", "C"]'
    words[1] = "Three?"
    assert replayed(engine, source, olga, from_ordinal=7).output_text == '["A", "D"]'
    assert len(model.requests) == 5


def test_a_fork_of_a_compacted_session_is_sent_what_its_source_was(engine, model, settings, olga):
    set_window(settings, 4000)
    answering(model)
    for number in range(12):
        source = engine.run("support", f"Note {number}. {'word ' * 320}", session="long")
        if any(map(is_for_a_summary, model.requests[:-2])):
            break
    original = model.requests[-1]
    engine.run("support", "LATER", session="long")
    assert is_faithful(replayed(engine, source, olga))
    assert "SUMMARY" in said(original)
    assert model.requests[-1]["messages"] == original["messages"]


def test_tasks_and_questions_answer_from_the_record_and_a_task_can_be_forked(
    engine, model, sam, olga
):
    engine.publish_agent("boss", tools=["task", "ask", "get_order"])
    asking, handing = call("ask", {"question": "Which?"}), call("task", {"prompt": "Find it."})
    model.script(asking, handing, LOOK, "It is Kim.", "Kim.")
    source = engine.run("boss", "Who?")
    answer(Question.objects.get().pk, actor=sam, value="Order 1")
    engine.work(source)
    assert is_faithful(replayed(engine, source, olga, from_ordinal=6))

    model.script([call("ask", {"question": "What?"}), call("task", {"prompt": "Look."})], "Kim.")
    replayed(engine, source, olga)
    assert [each["content"] for each in model.results()] == ["Order 1", "It is Kim."]
    assert (Question.objects.count(), AgentTurn.objects.exclude(parent=None).count()) == (1, 1)

    child, heard = source.children.get(), source.last_seq
    model.script("It is Kim.")
    assert is_faithful(replayed(engine, child, olga, from_ordinal=3))
    assert "one task for another agent" in model.requests[-1]["system"]
    assert AgentTurn.objects.get(pk=source.pk).last_seq == heard


def test_a_playbooks_waits_plan_secret_and_task_replay_as_they_were(engine, sam, olga):
    got = []

    @tool(mode="safe_readonly")
    def log_in(password: SecretStr) -> str:
        got.append(password.get_secret_value())
        return "In"

    @playbook
    def inner(run: Run, password: SecretStr) -> str:
        return run.call(log_in, password=password)

    @playbook
    def outer(run: Run, password: SecretStr) -> list:
        run.plan("Log in")
        run.sleep(0)
        return [run.ask("Sure?"), run.task(inner, input={"password": password}), run.now()]

    engine.install(log_in, inner, outer)
    source = engine.run("outer", password="hunter2")
    answer(Question.objects.get().pk, actor=sam, value="Yes")
    engine.work(source)
    assert is_faithful(replayed(engine, source, olga))
    assert is_faithful(replayed(engine, source.children.get(), olga))
    assert got == ["hunter2"]
    assert not Replay.objects.filter(script_text__contains="hunter2").exists()


def test_a_file_and_a_large_result_are_copied_until_they_expire(engine, model, sam, olga):
    @tool(mode="safe_readonly")
    def dump() -> str:
        return "row\n" * 20_000

    engine.install(dump)
    engine.publish_agent("reader", tools=["dump"])
    file = upload(ContentFile(b"THE NOTES", "notes.txt"), actor=sam)
    model.script(call("dump", {}), "Read.", "Read.")
    source = engine.run("reader", "Read.", attachments=[file])
    turn = replayed(engine, source, olga, from_ordinal=3)
    copied = turn.items.get(tool="dump")
    assert (is_faithful(turn), copied.whole_result) == (True, dump.function())
    assert all(each in said(model.requests[-1]) for each in ("THE NOTES", str(copied.artifact_id)))
    for name in ("notes.txt", "dump-2.json"):
        source.artifacts.filter(name=name).update(expired_at=clock.now())
        with pytest.raises(Conflict, match=f"needs {name}, which has expired"):
            fork(source.pk, actor=olga)
        source.artifacts.update(expired_at=None)


def test_a_rejection_a_failure_and_a_cancel_are_told_as_they_were(engine, model, sam, rita, olga):
    model.script([call("get_order", {"order_id": "missing"}), REFUND], "Sorry.", "Sorry.", REFUND)
    source = engine.run("support", "Refund.")
    request = engine.request(source)
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Too late")
    engine.work(source)
    turn = replayed(engine, source, olga, from_ordinal=4)
    assert model.results(-1) == model.results(-2)
    assert (is_faithful(turn), turn.outcome) == (True, source.outcome)

    cancelled = cancel(engine.run("support", "Refund.").pk, actor=sam, reason="")
    engine.work(cancelled)
    model.script("It did not run.")
    turn = replayed(engine, cancelled, olga, from_ordinal=3)
    assert (turn.status, turn.items.get(kind="tool").status) == ("completed", "cancelled")

    failed = engine.run("refund", order_id="missing", amount=1)
    turn = replayed(engine, failed, olga)
    assert (turn.status, turn.error) == ("failed", failed.error)


def test_what_cannot_be_replayed_is_refused_at_its_field(engine, source, olga, settings):
    def version(kind="model", **more):
        definition = Definition(kind, model=settings.DEFAULT_MODEL, **more)
        publish(AgentFile("support", "agents/support.md", definition))
        return Agent.objects.get(name="support").current_version

    SessionContext.objects.update(erased_at=clock.now())
    with pytest.raises(Conflict, match="erased"):
        fork(source.pk, actor=olga)
    SessionContext.objects.update(erased_at=None)
    first = source.session.turns.get(position=1)
    with_a_form = version(fields_text='[{"name": "order_id"}]')
    cases = [
        ({"from_ordinal": 0}, "from_step: Choose a step from 1 to 2"),
        ({"from_ordinal": 3}, "from_step"),
        ({"model": "antropic/x"}, "model: .* Did you mean"),
        ({"prompt": "a\ud800"}, "prompt: The text holds"),
        ({"prompt": "é" * settings.LIMITS.arguments_bytes}, "prompt: Use at most"),
        ({"version": Agent.objects.get(name="refund").current_version}, "version of this agent"),
        ({"version": with_a_form}, "agent_version: .* does not fit .* order_id"),
        ({"version": version("playbook")}, "agent_version: A model plans"),
    ]
    for choices, fault in cases:
        with pytest.raises(Invalid, match=fault):
            fork(first.pk, actor=olga, **choices)
    assert not Replay.objects.exists()
    assert fork(source.pk, actor=olga, version=with_a_form)  # A follow-up needs no form.


def test_a_playbook_that_is_gone_or_takes_other_input_is_refused(engine, olga):
    source = engine.run("refund", order_id="missing", amount=1)

    def refund(run: Run, order_id: str) -> None: ...

    engine.install(playbook(refund))
    with pytest.raises(Invalid, match=r"as it is today.*amount"):
        fork(source.pk, actor=olga)
    del loaded_playbooks["refund"]
    with pytest.raises(Conflict, match="no longer a playbook"):
        fork(source.pk, actor=olga)


def test_one_key_makes_one_replay_even_in_a_race(engine, source, olga, monkeypatch):
    first = fork(source.pk, actor=olga, idempotency_key="k")
    with pytest.raises(KeyReused):
        fork(source.pk, actor=olga, idempotency_key="k", prompt="")
    looks = iter([lambda *given: None, forking._earlier])  # The first look comes too early.
    monkeypatch.setattr(forking, "_earlier", lambda *given: next(looks)(*given))
    assert fork(source.pk, actor=olga, idempotency_key="k") == first
    assert SessionContext.objects.filter(key__startswith="~replay").count() == 1


def test_a_replay_is_not_told_of_notes_that_were_pinned_after_its_source_began(engine, model, olga):
    def talk(run: Run) -> str:
        run.pin("Its own.")
        return run.prompt("Hi")

    model.script("A", "B")
    source = engine.play(talk)
    add_note(source.session, "A later one.", author=None)
    replayed(engine, source, olga)
    assert said(model.requests[1]) == said(model.requests[0])


def test_a_faithful_replay_has_the_outcome_of_its_source(engine, model, olga, rita):
    model.script(REFUND, call("refund_order", {"order_id": "2", "amount": "5"}), "Half.")
    source = engine.run("support", "Refund both.")
    engine.approve(source)
    request = engine.request(source)
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="No")
    engine.work(source)
    assert replayed(engine, source, olga, from_ordinal=6).outcome == "partly_done"


def test_a_refusal_that_a_playbook_caught_is_kept(engine, model, olga):
    def talk(run: Run) -> str:
        try:
            return run.prompt("Hi")
        except StepFailed:
            return "At last: " + run.prompt("Hi")

    model.script(Reply([text("No.")], stop_reason="refusal"), "Yes.")
    assert is_faithful(replayed(engine, engine.play(talk), olga, from_ordinal=5))
