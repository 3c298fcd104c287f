from agentops.sdk import File, Run, ToolContext, ToolError, playbook, tool
from tests.support.verifying import faults_in_turn
from turns.models import ArtifactRole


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
