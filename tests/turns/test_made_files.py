from agentops.api.resources.turns import in_detail
from agentops.sdk import File, Run, ToolContext, ToolError, playbook, tool
from tests.support.engine import LONG_AGO
from tests.support.verifying import faults_in_turn
from tools.base import faults
from turns.engine.leases import held_leases, take_back
from turns.models import AgentTurn, ArtifactRole, Question


@tool(mode="safe_readonly")
def write_note(ctx: ToolContext, text: str) -> File:
    file = ctx.attach("../note.md", text.encode())
    if not text:
        raise ToolError("There is nothing to say.")
    return file


@tool(mode="safe_readonly")
def read_notes(ctx: ToolContext, last: File) -> list[str]:
    return [each.name for each in ctx.artifacts.files()] + [last.read().decode()]


@playbook
def noting(run: Run, text: str) -> File:
    return run.call(write_note, text=text)


def test_a_later_step_reads_the_file_that_a_task_made(transactional_db, engine):
    engine.install(write_note, read_notes, noting)

    def parent(run: Run) -> list[str]:
        return run.call(read_notes, last=run.task(noting, input={"text": "Hello"}))

    turn = engine.play(parent)

    assert turn.output_text == '["note.md", "Hello"]'
    assert turn.artifacts.get(role=ArtifactRole.FILE).media_type == "text/markdown"
    assert faults_in_turn(turn) == faults_in_turn(turn.children.get()) == []


def test_a_call_that_fails_leaves_no_file(engine):
    engine.install(write_note, noting)
    turn = engine.run("noting", text="")
    assert (turn.status, turn.artifacts.count()) == ("failed", 0)


def test_a_made_file_can_be_fetched_from_the_question_the_conversation_and_the_api(
    transactional_db, engine, client, sam
):
    engine.install(write_note)

    def reviewing(run: Run) -> str:
        run.call(write_note, text="Old")
        run.call(write_note, text="New")
        return run.ask("Is note.md right?")

    turn = engine.play(reviewing)
    old, new = (f"/{each.pk}/" for each in turn.artifacts.order_by("created_at"))
    client.force_login(sam)

    question = client.get(f"/admin/questions/{Question.objects.get().pk}/").text
    assert (old in question, new in question) == (False, True)
    assert new in client.get(f"/admin/conversations/{turn.session_id}/").text
    files = in_detail(turn, sam)["files"]
    assert [each["name"] for each in files] == ["note.md", "note.md"]
    assert files[1]["artifact_url"] == f"/api/v1/artifacts{new[:-1]}"


def send_most(ctx: ToolContext) -> File:
    ctx.fall_short("Bo did not get it.")
    return ctx.attach("receipt.txt", b"Ana got it.")


def assert_nothing_was_lost(turn, item):
    assert (turn.outcome, item.error) == ("partly_done", "Bo did not get it.")
    assert turn.artifacts.get(role=ArtifactRole.FILE).file == File(**item.result)
    assert faults_in_turn(turn) == []


def test_a_reconcile_hook_can_make_a_file_and_fall_short(engine):
    def hang_up() -> File:
        raise OSError

    assert_nothing_was_lost(*engine.attempt(hang_up, reconcile=send_most))


def test_a_late_result_keeps_its_file_and_its_shortfall(engine, monkeypatch):
    def lose_the_lease(point):
        if point == faults.Point.WRITE_RETURNED:
            AgentTurn.objects.update(lease_expires_at=LONG_AGO)
            take_back(*held_leases(), is_dead=False)

    monkeypatch.setattr(faults, "listener", lose_the_lease)
    turn, item = engine.attempt(send_most)

    assert turn.events.get(type="doubt_resolved").data["by"] == "late_result"
    assert_nothing_was_lost(turn, item)
