"""A file enters an action's hash by its digest, and a tool reads exactly those bytes."""

import hashlib

import pytest
from django.core.files.base import ContentFile

from agentops.sdk import File, Run, playbook, tool
from agentops.testing import call
from tests.support.verifying import faults_in_turn
from tools.base.errors import Invalid
from tools.base.limits import Limits
from tools.declaration.files import clean_name
from turns.actions.answer import answer
from turns.actions.edit import edit
from turns.actions.upload import upload
from turns.models import Artifact, Upload


@tool(summary="File {scan}")
def archive(scan: File) -> str:
    return scan.read().decode()


@playbook
def filing(run: Run, scan: File) -> str:
    return run.call(archive, scan=scan)


def uploaded(user, content=b"Invoice 7", name="scan.pdf"):
    return upload(ContentFile(content, name=name), actor=user).model_dump()


def test_a_tool_reads_the_file_that_was_approved(transactional_db, engine, sam):
    engine.install(archive, filing)
    turn = engine.run("filing", scan=uploaded(sam))

    asked = engine.request(turn)
    assert asked.summary == "File scan.pdf"
    assert asked.arguments["scan"] == {
        "kind": "file",
        "name": "scan.pdf",
        "media_type": "application/pdf",
        "size": 9,
        "sha256": hashlib.sha256(b"Invoice 7").hexdigest(),
    }
    assert not Upload.objects.exists()
    engine.approve(turn)
    assert turn.output_text == "Invoice 7"
    assert faults_in_turn(turn) == []


def test_bytes_changed_after_the_approval_stop_the_call_before_it_begins(engine, sam):
    engine.install(archive, filing)
    turn = engine.run("filing", scan=uploaded(sam))
    Artifact.objects.update(content=b"Invoice 8")

    engine.approve(turn)

    assert (turn.status, turn.items.get().attempts) == ("failed", 0)
    assert ["The file" in each for each in faults_in_turn(turn)] == [True]


def test_a_reviewer_swaps_the_file_and_the_hash_changes(transactional_db, engine, sam, rita, ravi):
    engine.install(archive, filing)
    turn = engine.run("filing", scan=uploaded(sam))
    asked, other = engine.request(turn), uploaded(rita, b"Invoice 8")

    edited = edit(asked.pk, reviewer=rita, seen_hash=asked.action_hash, arguments={"scan": other})
    engine.approve(turn, by=ravi)

    assert edited.action_hash != asked.action_hash
    assert turn.output_text == "Invoice 8"


def test_an_edit_keeps_a_file_that_an_earlier_turn_brought(engine, sam, rita, model):
    @tool
    def label(scan: File, words: str) -> None: ...

    engine.install(label)
    engine.publish_agent("clerk", tools=["label"])
    scan = uploaded(sam)
    model.script("Got it.", call("label", {"scan": scan, "words": "Old"}))
    engine.run("clerk", "Here", session="s", attachments=[scan])
    asked = engine.request(engine.run("clerk", "Label it", session="s"))

    arguments = {"scan": scan, "words": "New"}
    edited = edit(asked.pk, reviewer=rita, seen_hash=asked.action_hash, arguments=arguments)

    assert edited.arguments == arguments


def test_a_digest_is_no_key_to_someone_elses_file(engine, sam, sue):
    engine.install(archive, filing)
    waiting, attached = uploaded(sam, b"One"), uploaded(sam, b"Two")
    engine.submit("filing", scan=attached)

    for theirs in (waiting, attached):
        with pytest.raises(Invalid, match=r"scan: The file scan\.pdf is not here"):
            engine.submit("filing", by=sue, scan=theirs)
    assert not sue.turns.exists()
    assert engine.submit("filing", scan=attached).artifacts.get().content == b"Two"


def test_a_model_can_neither_invent_nor_rename_a_file(engine, sam, model):
    engine.install(archive)
    engine.publish_agent("clerk", tools=["archive"])
    given, elsewhere = uploaded(sam, name="virus.exe"), uploaded(sam, b"Payroll")
    engine.submit("clerk", attachments=[elsewhere]).session.turns.update(state_version=99)
    wrong = [given | {"name": "report.pdf"}, elsewhere]
    model.script([call("archive", {"scan": each}) for each in (*wrong, given)])

    turn = engine.run("clerk", "File it", attachments=[given])

    assert ["no such file" in each.error for each in turn.items.all()[1:]] == [True, True, False]
    assert engine.request(turn).summary == "File virus.exe"


def test_a_question_can_ask_for_a_file(engine, sam):
    def scanning(run: Run) -> str:
        return run.ask("Which receipt?", File).read().decode()

    turn = engine.play(scanning)
    answer(turn.items.get().question.pk, actor=sam, value=uploaded(sam))
    engine.work(turn)

    assert turn.output_text == "Invoice 7"


def test_uploads_are_bounded_and_dropped_after_a_day(
    transactional_db, engine, sam, clock, settings
):
    settings.LIMITS = Limits(upload_bytes=4)
    for content, cause in [(b"", "is empty"), (b"12345", r"limits\.upload_bytes")]:
        with pytest.raises(Invalid, match=cause):
            uploaded(sam, content)
    for number in range(20):
        uploaded(sam, b"%4d" % number)
    with pytest.raises(Invalid, match="too many uploads"):
        uploaded(sam, b"more")

    clock.advance(hours=23)
    uploaded(sam, b"%4d" % 0)
    clock.advance(hours=2)
    engine.run_jobs()

    assert [bytes(each.content) for each in Upload.objects.all()] == [b"   0"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("C:\\Users\\Kim\\scan.pdf", "scan.pdf"),
        ("../../etc/passwd", "passwd"),
        ("photo\u202egnp.exe", "photognp.exe"),
        ("Shot at 9.30\u202fAM.png", "Shot at 9.30 AM.png"),
        ("a\r\nb\x00.txt", "a  b.txt"),
        ("..", "file"),
        ("x" * 300 + ".pdf", "x" * 179 + "…" + "x" * 16 + ".pdf"),
    ],
)
def test_a_files_name_is_only_a_name(given, kept):
    assert clean_name(given) == kept
