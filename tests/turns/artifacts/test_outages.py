"""While the store is out of reach, turns wait and readers are told so."""

from unittest import mock

import pytest
from django.core.management import CommandError

from agentops.doctor.artifacts import check_artifacts
from agentops.sdk import File, Run, ToolContext, ToolError, playbook, tool
from agentops.testing import call
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import turn_path, visit
from tests.support.verifying import faults_in_turn
from tests.turns.artifacts.story import command, moved
from tests.turns.retention.story import CANARY, read_up, scan_of
from turns.actions.retry import retry
from turns.engine.fetching import PAUSE_SECONDS
from turns.store import bucket
from turns.store.errors import StoreUnavailable


def waits_for_the_store(turn):
    return (turn.status, turn.waiting_for, turn.error_code) == (
        "waiting",
        "retry",
        "store_unavailable",
    )


def test_an_outage_is_a_503_and_never_a_verdict(store, engine, sam):
    turn = engine.run("study", scan=scan_of(sam))
    with store.down(), pytest.raises(CommandError, match="Could not connect"):
        command("artifacts", "--to-store")
    file = turn.artifacts.get(role="file")
    assert bytes(file.content) == CANARY.encode()
    assert moved() == 2

    with store.down():
        answer = Caller(sam).get(f"artifacts/{file.pk}")
        assert (answer.status_code, answer.json()["code"]) == (503, "store_unavailable")
        assert "127.0.0.1" not in answer.json()["detail"]
        assert visit(sam, turn_path(turn, f"artifacts/{file.pk}")).status == 503
        assert visit(sam, turn_path(turn)).status == 200
        assert next(check_artifacts())[0] == "fault"
        with pytest.raises(StoreUnavailable):
            faults_in_turn(turn)
    store.set(bucket="no-such-bucket")
    assert Caller(sam).get(f"artifacts/{file.pk}").status_code == 503


def test_a_write_waits_for_its_file_and_an_outage_cannot_interrupt_it(
    transactional_db, store, engine, sam, clock
):
    outage = store.down()

    @tool(name="archive")
    def archive_as_the_store_fails(scan: File) -> str:
        outage.__enter__()
        return scan.read().decode() * 5000

    engine.install(archive_as_the_store_fails)
    engine.run("study", scan=(scan := scan_of(sam)))
    moved()
    turn = engine.run("filing", scan=scan)
    with store.down():
        engine.approve(turn)
    assert (waits_for_the_store(turn), turn.items.get().attempts) == (True, 0)

    clock.advance(seconds=PAUSE_SECONDS)
    engine.work(turn)
    outage.__exit__(None, None, None)

    assert (turn.status, turn.output_text) == ("completed", str(len(CANARY) * 5000))
    assert (turn.error_code, faults_in_turn(turn)) == ("", [])


def test_a_playbook_that_is_retried_waits_for_its_results(store, engine, olga, clock):
    refusals = [ToolError("Not yet.")]

    @tool(mode="safe_readonly")
    def fussy() -> None:
        if refusals:
            raise refusals.pop()

    def measure(run: Run) -> int:
        try:
            text = run.call(read_up, topic="page ", times=9000)
        except Exception:
            text = ""
        run.call(fussy)
        return len(text)

    engine.install(fussy)
    turn = engine.play(measure)
    assert moved() == 1
    with store.down():
        retry(turn.pk, actor=olga)
        engine.work(turn)
    assert waits_for_the_store(turn)

    clock.advance(seconds=PAUSE_SECONDS)
    engine.work(turn)
    assert turn.output_text == "45000"


def test_a_prompt_waits_for_its_attachment_and_a_read_for_its_artifact(
    transactional_db, store, engine, sam, model, clock
):
    engine.publish_agent("clerk", tools=["read_up"])
    engine.run("study", scan=(scan := scan_of(sam)))
    model.script(call("read_up", {"topic": "page ", "times": 9000}), "Read.")
    result = engine.run("clerk", "Read up", session="s").artifacts.get()
    moved()
    model.script(call("read_artifact", {"artifact_id": str(result.pk)}), "Done.", "Seen.")

    with store.down():
        reading = engine.run("clerk", "More", session="s")
        shown = engine.run("clerk", "Look", attachments=[scan])
    assert waits_for_the_store(reading)
    assert waits_for_the_store(shown)

    clock.advance(seconds=PAUSE_SECONDS)
    engine.work(reading, shown)
    assert (reading.status, shown.status) == ("completed", "completed")
    assert "page page" in reading.items.get(tool="read_artifact").result_text
    assert f"Its text follows.\\n{CANARY}" in str(model.requests)


def test_a_call_that_did_not_name_its_artifact_is_retried_or_waits_if_it_writes(
    transactional_db, store, engine, sam, clock
):
    def peek(ctx: ToolContext) -> str:
        return ctx.artifacts.files()[0].read().decode()

    looking, writing = tool(mode="safe_readonly")(peek), tool(name="poke")(peek)

    @playbook
    def both(run: Run, scan: File) -> str:
        return run.call(looking) + run.call(writing)

    engine.install(looking, writing, both)
    engine.run("study", scan=(scan := scan_of(sam)))
    moved()
    with store.down():
        turn = engine.run("both", scan=scan)
    assert (turn.waiting_for, turn.items.get().error_code) == ("retry", "retryable")
    clock.advance(seconds=PAUSE_SECONDS * 2)
    engine.work(turn)

    answers = [StoreUnavailable("Down."), CANARY.encode()]
    with mock.patch.object(bucket, "get", side_effect=answers):
        engine.approve(turn)
    assert (turn.output_text, turn.items.last().attempts) == (CANARY * 2, 1)
