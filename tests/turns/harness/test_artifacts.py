"""A large or sensitive result stays out of the prompt, and is read by reference."""

import json
import re
from uuid import UUID

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.db.models.signals import post_init

from agentops.sdk import File, Run, StepFailed, ToolContext, playbook, tool
from agentops.testing import call
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import turn_path, visit
from tests.support.talking import said, set_window
from tools.base import clock
from tools.base.errors import DeclarationError
from turns.actions.replay import fork
from turns.actions.upload import upload
from turns.artifacts.paging import page_of
from turns.artifacts.searching import search
from turns.engine.results import size_of
from turns.models import Artifact
from turns.toolkits.artifacts import read_artifact, search_artifact

LOG = "".join(f"line {number}: café\n" for number in range(3000)) + "The Needle (a.*b)"
SALARY = "Kim earns 91,000"


@tool(mode="safe_readonly", flows={"untrusted"})
def read_log() -> str:
    return LOG


@tool(mode="safe_readonly", sensitive=True)
def payroll() -> dict:
    return {"note": SALARY}


@tool(flows={"external"})
def post() -> str:
    return "Posted"


@tool
def file_away(ctx: ToolContext, artifact_id: UUID) -> int:
    return len(ctx.artifacts.value(artifact_id)["note"])


@file_away.facts
def extent(ctx: ToolContext, artifact_id: UUID) -> dict:
    return {"characters": len(ctx.artifacts.text(artifact_id))}


@pytest.fixture
def desk(engine):
    engine.install(read_log, payroll, post, file_away)
    engine.publish_agent("desk", tools=["read_log", "payroll", "post", "file_away", "task"])
    engine.rules({"tool": "post", "effect": "allow"})


def on_it(name, **arguments):
    """A reply that calls a tool on the last artifact that the prompt names."""

    def reply(request):
        key = re.findall(r"artifact ([0-9a-f-]{36})", said(request))[-1]
        return call(name, {"artifact_id": key, **arguments})

    return reply


def script(model, *replies):
    left = iter(replies)

    def answer(request):
        reply = next(left, "Done.")
        return reply(request) if callable(reply) else reply

    model.otherwise = answer


def told(model):
    return [each["content"] for each in model.results()]


def is_held(engine, turn):
    return engine.request(turn).terms.is_trifecta


@pytest.mark.once
@pytest.mark.parametrize("text", [LOG[:3000], '"\\\x01' * 400, "語😀" * 500])
def test_pages_fit_their_room_and_add_up_to_the_whole(text):
    pages = []
    while (offset := sum(map(len, pages))) < len(text):
        pages.append(page_of(text, offset, room=200))
    assert "".join(pages) == text
    assert 150 < max(map(size_of, pages)) <= 200


@pytest.mark.once
def test_a_search_takes_plain_text_and_gives_true_offsets():
    text = "İİ ΟΔΟΣ " + LOG
    [match] = search(text, "needle (A.*B)", 0, room=500).matches
    assert text[match.offset :] == "Needle (a.*b)"
    assert search(text, "line.*café", 0, room=500).total_matches == 0
    assert search(json.dumps(['say "hi"']), 'say "hi"', 0, room=500).total_matches == 1
    offsets, offset = [], 0
    while offset is not None:
        found = search(text, "99: CAFÉ", offset, room=1000)
        offsets, offset = [*offsets, *(each.offset for each in found.matches)], found.next_offset
        assert len(found.matches) < found.total_matches
    assert offsets == [each.start() for each in re.finditer("99: café", text)]


def test_a_model_pages_and_searches_outside_any_transaction(
    transactional_db, engine, desk, model, settings
):
    reads = []

    def note(instance, **_):
        if not instance.get_deferred_fields() and isinstance(instance.pk, UUID):
            reads.append(connection.in_atomic_block)

    set_window(settings, 8000)
    script(model, call("read_log", {}))
    engine.run("desk", "Read it.", session="s")
    post_init.connect(note, Artifact)
    script(
        model,
        on_it("read_artifact", offset=5),
        on_it("search_artifact", text="needle"),
        on_it("read_artifact", offset=len(LOG) - 3),
        on_it("read_artifact", offset=10**30),
    )
    turn = engine.run("desk", "Look closer.", session="s")
    post_init.disconnect(note, Artifact)
    first, found, last = map(json.loads, told(model)[1:4])
    assert first["text"] == LOG[5 : first["next_offset"]]
    assert 2000 < len(first["text"]) < 7500 / 2
    assert found["matches"][0]["offset"] == LOG.index("Needle")
    assert (last["text"], last["next_offset"]) == ("*b)", None)
    assert f"only {len(LOG)} characters" in told(model)[4]
    assert reads == [False] * 4
    assert turn.items.get(tool="search_artifact").is_untrusted


def test_only_what_this_session_still_has_can_be_read(transactional_db, engine, desk, model):
    def outcome(key, session="s"):
        script(model, call("read_artifact", {"artifact_id": str(key)}))
        return engine.run("desk", "Read.", session=session).items.get(tool="read_artifact")

    script(model, call("read_log", {}))
    key = engine.run("desk", "Read it.", session="s").artifacts.get().pk
    script(model, call("read_log", {}))
    engine.run("desk", "Read it.", session="other")
    for refused in (outcome(key, "other"), outcome("the log\0")):
        assert refused.error_code == "tool_error"
        assert "This session has no artifact" in refused.error
    stored = Artifact.objects.filter(pk=key)
    content = stored.get().content
    stored.update(content=b'"Changed"')
    assert "does not match its digest" in outcome(key).error
    stored.update(content=content, expired_at=clock.now())
    assert "no longer kept" in outcome(key).error
    stored.update(expired_at=None)


def test_an_attached_file_is_read_as_text_and_is_untrusted(transactional_db, engine, desk, sam):
    @playbook
    def reading(run: Run, text: File, picture: File) -> str:
        ids = dict(Artifact.objects.values_list("name", "id"))
        found = run.call(search_artifact, artifact_id=str(ids["a.txt"]), text="łódź")
        assert found["matches"] == [{"offset": 3, "context": "To\nŁódź"}]
        with pytest.raises(StepFailed, match="is not text"):
            run.call(read_artifact, artifact_id=str(ids["b.png"]))
        run.call(payroll)
        return run.call(post)

    engine.install(reading)
    text = upload(ContentFile("To\r\nŁódź".encode("utf-16"), "a.txt"), actor=sam)
    picture = upload(ContentFile(b"\x89PNG\r\n\x1a\n\x01\x02", "b.png"), actor=sam)
    assert is_held(engine, engine.run("reading", text=text, picture=picture))


def test_a_sensitive_result_passes_to_a_tool_unseen_also_in_a_replay(
    transactional_db, engine, desk, model, sam, olga
):
    script(model, call("payroll", {}), on_it("file_away"))
    turn = engine.run("desk", "File the payroll.")
    assert engine.request(turn).facts == {"characters": len(SALARY) + 12}
    engine.approve(turn)
    assert told(model)[1] == str(len(SALARY))
    api = Caller(sam)
    shown = [api.get(f"turns/{turn.pk}{part}").content for part in ("", "/events")]
    assert "91,000" not in f"{shown} {visit(olga, turn_path(turn)).html} {model.requests}"

    engine.install(tool(mode="safe_readonly")(payroll.function))  # The record decides.
    script(model, call("payroll", {}), on_it("file_away"))
    engine.work(fork(turn.pk, actor=olga))
    assert told(model)[1] == str(len(SALARY))
    assert "91,000" not in str(model.requests)

    script(model, call("read_artifact", {"artifact_id": str(turn.artifacts.get().pk)}))
    engine.work(fork(turn.pk, actor=olga, from_ordinal=4))
    assert SALARY in told(model)[-1]

    script(model, call("file_away", {"artifact_id": str(turn.artifacts.get().pk)}))
    assert engine.run("desk", "File it again.").links.count() == 0
    assert "This session has no artifact" in told(model)[0]


def test_a_playbook_gets_a_sensitive_result_whole_and_a_mismatch_quotes_nothing(engine, desk):
    def whole(run: Run) -> str:
        return run.call(payroll)["note"]

    def by_name() -> dict[str, int]:
        return {SALARY: "many"}

    assert engine.play(whole).output_text == SALARY
    _, item = engine.attempt(by_name, mode="safe_readonly", sensitive=True)
    assert (item.error_code, SALARY in item.error) == ("unexpected_result", False)
    with pytest.raises(DeclarationError, match="must be True or False"):
        tool(sensitive="yes")(by_name)


def test_a_tasks_artifact_stays_its_own_and_its_labels_come_up(
    transactional_db, engine, desk, model
):
    def childs(request):
        [key] = re.findall(r"artifact ([0-9a-f-]{36})", said(model.requests[-2]))
        return call("read_artifact", {"artifact_id": key})

    model.script(call("read_log", {}), call("task", {"prompt": "Look."}), call("payroll", {}))
    script(model, on_it("read_artifact"), "It is high.", childs, call("post", {}))
    turn = engine.run("desk", "Go.")
    assert SALARY in turn.children.get().items.get(tool="read_artifact").result["text"]
    assert "A task's artifacts are its own" in turn.items.get(tool="read_artifact").error
    assert is_held(engine, turn)
