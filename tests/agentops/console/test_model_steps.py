from pydantic import BaseModel

from agentops.sdk import Run, playbook
from agentops.testing import Failure, Reply, call, text
from tests.agentops.api.caller import Caller
from tests.agentops.console.families import children, failing
from tests.agentops.console.pages import turn_path, visit
from tests.agentops.console.test_tasks import conversation, links
from tests.support.talking import answering, set_window
from turns.actions.publish import AgentFile, Definition, publish
from turns.actions.replay import fork
from turns.engine.leases import claim
from turns.models import Artifact, Draft
from turns.retention.erasing import erase_session, steps_of


class Verdict(BaseModel):
    is_damaged: bool


def test_a_prompt_shows_its_calls_their_repair_and_a_structured_answer(engine, model, sam, olga):
    def judge(run: Run) -> dict:
        return {"verdict": run.prompt("Is it damaged?", schema=Verdict)}

    answer = Reply([text('{"is_damaged": true}')], cached_tokens=900, model="claude-dated")
    model.script("Very much so.", answer)
    turn = engine.play(judge)
    page = visit(olga, turn_path(turn))
    assert "Is it damaged? The playbook's prompt" in page["step-1"].text
    assert "Sent back Very much so. The model was told: That answer" in page["step-2"].text
    facts = "Answered by claude-dated Tokens 1,000 in, 20 out Cache 900 read, 0 written Cost $0.0"
    assert facts in page["step-3"].text
    assert page["output"].text == "Verdict Is damaged yes"
    assert "did not follow the schema" in page["events"].text
    assert page.follow("See what the model was sent").status == 200
    assert page.follow("Replay…").status == 200
    own = visit(sam, turn_path(turn))
    assert (links(own["step-3"]), "fork" in own) == ([], False)

    said = conversation(sam, turn).text
    assert "Is it damaged? The playbook asked this of the model." in said
    assert "The model answers the playbook Its own words, not checked Is damaged yes" in said
    result = Caller(sam).get(f"turns/{turn.pk}").json()["items"][2]["result"]
    assert (result["answered_by"], result["output"]) == ("claude-dated", {"is_damaged": True})


def test_a_playbooks_conversation_shows_what_the_model_is_writing(engine, sam):
    turn = engine.submit("refund", order_id="1", amount="5")
    claim()
    Draft.objects.create(turn=turn, text="So far")
    assert conversation(sam, turn)[f"writing-{turn.pk}"].text == "The model is writing So far"


def test_the_fallback_is_named_as_such(engine, model, settings, sam):
    models = {"model": settings.DEFAULT_MODEL, "fallback_model": "anthropic/spare"}
    publish(AgentFile("judge", "agents/judge.md", Definition("model", prompt="Hi.", **models), ""))
    model.script(Failure(529), "Here.")
    page = visit(sam, turn_path(engine.run("judge", "Hi")))
    assert "Model anthropic/spare, as the fallback" in page["step-1"].text
    assert "Cost Price not known" in page["step-1"].text
    assert "The fallback model anthropic/spare was asked." in page["events"].text


def test_a_summary_is_no_speech_and_only_for_who_sees_all_that_it_retells(
    engine, model, settings, sam, rita
):
    set_window(settings, 4000, keep=2)
    engine.publish_agent("clerk", tools=["refund_order"])
    refund = call("refund_order", {"order_id": "1", "amount": "5"})
    answering(model, "One.", "Two.", refund, summary="RETOLD")
    *_, turn = [engine.run("clerk", "word " * 900, session="s") for _ in range(3)]
    item = turn.items.get(kind="compaction")

    page, talk = visit(sam, turn_path(turn)), conversation(sam, turn)
    for told in (page["step-1"].text, page["events"].text):
        assert "messages of about" in told
    assert "RETOLD" in page["step-1"].text
    assert "RETOLD" in talk[f"entry-{item.pk}"].text
    assert "says" not in talk[f"entry-{item.pk}"].text
    [entry, _] = Caller(sam).get(f"sessions/{turn.session_id}").json()["exchanges"][2]["entries"]
    assert (entry["kind"], entry["text"]) == ("compaction", "")

    for user, summary in ((sam, "RETOLD"), (rita, None)):
        assert Caller(user).get(f"turns/{turn.pk}").json()["items"][0]["result"]["text"] == summary
    for page in (visit(rita, turn_path(turn)), conversation(rita, turn)):
        assert (page.status, "RETOLD" in page.html) == (200, False)


def test_a_replay_says_that_nothing_ran(engine, root):
    turn = engine.run("refund", order_id="1", amount="5")
    engine.approve(turn)
    replay = fork(turn.pk, actor=root)
    engine.work()
    page = visit(root, turn_path(replay))
    assert "Replayed from the record, and not run" in page["step-2"].text
    assert "root started this replay." in page["events"].text
    assert ("replay" in page, "outcome" in page, "Follow up" in page.text) == (True, False, False)
    assert page.follow("Compare with the original").status == 200


def test_an_expired_artifact_is_not_offered(engine, settings, clock, sam):
    settings.LIMITS = settings.LIMITS.model_copy(update={"inline_result_bytes": 10})
    turn = engine.run("refund", order_id="1", amount="5")
    assert "/artifacts/" in visit(sam, turn_path(turn)).html
    Artifact.objects.update(expired_at=clock.now(), content=b"")
    page = visit(sam, turn_path(turn))
    assert ("/artifacts/" in page.html, "No longer kept" in page["artifacts"].text) == (False, True)


def test_erased_turns_say_so_wherever_they_are_shown(engine, model, sam, root):
    @playbook
    def talkative(run: Run) -> str:
        run.plan("Think")
        return run.prompt("Why?") + run.task("How?")

    engine.install(talkative)
    answering(model)
    for turn in (engine.run("talkative"), failing(engine, "ab", {"b"})):
        assert "erase" in conversation(root, turn)
        list(steps_of(erase_session(turn.session_id, actor=root, reason="Asked for.")))
        for each in (turn, children(turn)[-1]):
            for page in (visit(root, turn_path(each)), conversation(sam, each)):
                assert "erased" in page
                assert not {"follow-up", "fork", "retry"} & {e.get("id") for e in page.root.all()}
            for path in ("", "/card", "/tree"):
                assert Caller(sam).get(f"turns/{each.pk}{path}").status_code == 200
    mine = visit(sam, "/admin/mine/").text
    assert (mine.count("The content was erased."), "Start again" in mine) == (2, False)
