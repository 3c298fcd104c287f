import json
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.presenting.conversation import transcript
from agentops.testing import call, text
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import post, visit
from turns.actions.approve import approve
from turns.actions.publish import AgentFile, Definition, publish
from turns.actions.reject import reject
from turns.models import AgentTurn
from turns.planners.model.form import FormField, fields_text, parameters_of

REFUND = call("refund_order", {"order_id": "7", "amount": "40"})


def path_of(turn):
    return f"/admin/conversations/{turn.session_id}/"


def newest():
    return AgentTurn.objects.latest("created_at")


@pytest.fixture
def held(engine, model):
    """Sam's turn with the model, whose refund awaits approval."""
    model.script([text("I will **refund** it."), call("get_order", {"order_id": "7"}), REFUND])
    return engine.run("support", "Refund order 7", session="chat")


def test_the_agents_words_stand_apart_from_what_happened(engine, model, held, sam, rita):
    asked = engine.request(held)
    page = visit(sam, path_of(held))
    assert [each.text for each in page["transcript"].all("strong")] == ["refund"]
    assert "has it now" in page[f"entry-{asked.link.item_id}"].text
    assert page.follow("Refund 40 on order 7").path == f"/admin/requests/{asked.pk}/"
    assert "Nothing has been changed so far." in page[f"record-{held.pk}"].text
    assert page["news-ended"].text == ""

    model.script("All done: I refunded it. <script>alert(1)</script>")
    reject(asked.pk, reviewer=rita, seen_hash=asked.action_hash, reason="Too late")
    engine.work()

    page = visit(sam, path_of(held))
    assert "I refunded it. <script>alert(1)</script>" in page.text
    assert "Rejected by rita. Too late" in page[f"entry-{asked.link.item_id}"].text
    record = page[f"record-{held.pk}"].text
    assert "Declined Nothing was changed. Refund 40 on order 7 Rejected" in record
    assert "I refunded" not in record
    assert page["news-ended"].text.endswith("is complete. Outcome: Declined.")


def test_each_viewer_gets_only_the_turns_that_they_may_see(engine, held, sam, sue, rita, olga):
    private = engine.submit("support", "My own business", session="chat")

    for viewer, turns in [(sam, [held, private]), (olga, [held, private]), (rita, [held])]:
        page = visit(viewer, path_of(held))
        shown = [each.get("id") for each in page.root.all("article")]
        assert shown == [f"turn-{each.pk}" for each in turns]
        assert (private.reference in page.html) == (private in turns)
        assert (page["follow-up"].tag == "form") == (viewer == sam)
        body = Caller(viewer).get(f"sessions/{held.session_id}").json()
        assert [each["turn"]["id"] for each in body["exchanges"]] == [str(t.pk) for t in turns]
        assert Caller(viewer).ids("sessions?agent=support") == [str(held.session_id)]

    assert visit(rita, path_of(held), {"turn": private.pk}).status == 404
    assert visit(sue, path_of(held)).status == 404
    assert Caller(sue).ids("sessions") == []
    assert Caller(sue).get(f"sessions/{held.session_id}").status_code == 404
    assert post(olga, path_of(held), {"message": "Mine now", "~pending": "wait"}).status == 403
    assert AgentTurn.objects.count() == 2


def test_a_follow_up_replaces_a_pending_approval_once_and_keeps_its_file(engine, held, sam):
    typed = {"message": "Make it 20", "attachments.~uploads": SimpleUploadedFile("a.txt", b"a")}
    choice = visit(sam, path_of(held)).press("Send", typed)
    assert "Refund 40 on order 7" in choice["choice"].text
    assert AgentTurn.objects.count() == 1

    choice.press("Replace it")
    page = choice.press("Replace it")

    held.refresh_from_db()
    assert (held.status, engine.pending(held), AgentTurn.objects.count()) == ("cancelled", [], 2)
    assert (newest().message, newest().status) == ("Make it 20", "planned")
    assert f"Replaced by {newest().reference}" in page[f"record-{held.pk}"].text
    [link] = page[f"asked-{newest().pk}"].all("a")
    assert page.client.get(link.get("href")).content == b"a"


def test_a_follow_up_can_wait_for_the_approval(engine, model, held, sam, outside):
    visit(sam, path_of(held)).press("Send", message="Then mail Kim").press("Wait")
    assert (newest().status, len(engine.pending(held))) == ("created", 1)

    model.script("Refunded.", "Mailed.")
    engine.approve(held)

    page = visit(sam, path_of(held))
    assert "Refund 40 on order 7 Done" in page[f"record-{held.pk}"].text
    assert "Approved by rita." in page[f"turn-{held.pk}"].text
    assert "Mailed." in page[f"turn-{newest().pk}"].text


def test_a_turn_that_moved_on_is_not_replaced_and_the_words_are_kept(engine, held, sam, rita):
    choice = visit(sam, path_of(held)).press("Send", message="Make it 20")
    asked = engine.request(held)
    approve(asked.pk, reviewer=rita, seen_hash=asked.action_hash)

    page = choice.press("Replace it")

    assert page.status == 409
    assert "has moved on since you saw it" in page["follow-up"].text
    assert page["field-message"].text == "Make it 20"
    assert AgentTurn.objects.get().cancel_requested_at is None


def test_the_api_replaces_only_the_turn_as_it_was_seen(engine, held, sam):
    api, path = Caller(sam), f"sessions/{held.session_id}/follow-ups"
    [exchange] = api.get(f"sessions/{held.session_id}").json()["exchanges"]
    assert [each["text"] for each in exchange["entries"]] == ["I will **refund** it.", "", ""]
    assert (exchange["entries"][2]["request_status"], exchange["changes"]) == ("pending", [])
    other = engine.run("refund", order_id="8", amount="1")
    body = {"message": "Make it 20", "replaces": str(held.pk), "seen_seq": held.last_seq}
    elsewhere = {"replaces": str(other.pk), "seen_seq": other.last_seq}

    assert problem(api.post(path, {"message": "Hm"})) == (409, "approval_pending")
    assert problem(api.post(path, {**body, "seen_seq": 1})) == (409, "turn_moved_on")
    assert problem(api.post(path, {**body, **elsewhere})) == (404, "not_found")
    assert faulty_fields(api.post(path, {**body, "message": " "})) == ["message"]
    assert faulty_fields(api.post(path, {**body, "wait": True})) == ["wait"]
    assert faulty_fields(api.post(path, {"replaces": str(held.pk)})) == ["seen_seq"]
    assert faulty_fields(api.get(f"sessions/{held.session_id}?turn=7")) == ["turn"]
    assert (AgentTurn.objects.count(), len(engine.pending(held))) == (2, 1)

    first, second = (api.post(path, body, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (first.status_code, second.status_code) == (202, 200)
    assert (first.json()["id"], first.json()["status"]) == (second.json()["id"], "planned")
    assert engine.pending(held) == []


def test_a_playbooks_follow_up_is_its_form_and_an_expired_one_is_asked_again(engine, clock, sam):
    turn = engine.run("refund", order_id="1042", amount="240.00")
    clock.advance(hours=73)
    engine.work(turn)

    form = visit(sam, "/admin/mine/").follow("Ask again")
    assert "Refund 240.00 on order 1042 Expired" in form[f"record-{turn.pk}"].text
    assert form.press("Send", amount="-1").status == 400
    form.press("Send")

    assert newest() != turn
    assert (newest().session, newest().input) == (turn.session, turn.input)


def test_a_model_with_a_form_asks_for_it_first_and_for_a_message_after(engine, settings, sam):
    fields = fields_text([FormField(name="order")])
    schema = json.dumps(parameters_of(fields).schema)
    definition = Definition(
        "model", model=settings.DEFAULT_MODEL, schema_text=schema, fields_text=fields
    )
    publish(AgentFile("clerk", "agents/clerk.md", definition))
    form = visit(sam, "/admin/new/clerk/")
    assert form.follow("Start many").path == "/admin/batches/new/clerk/"
    assert "Start many" not in visit(sam, "/admin/new/support/").text

    form.press("Submit", order="7").follow("Follow up").press("Send", message="Any news?")

    turns = AgentTurn.objects.filter(session=newest().session).order_by("position")
    assert [(each.message, each.input) for each in turns] == [
        ("", {"order": "7"}),
        ("Any news?", {}),
    ]
    assert visit(sam, "/admin/mine/").follow("Start again")["field-order"].get("value") == "7"


def test_a_question_is_answered_from_the_conversation_and_leads_back(engine, model, sam):
    engine.publish_agent("asker", tools=["ask"])
    model.script(call("ask", {"question": "Which order?"}))
    turn = engine.run("asker", "Refund it")

    page = visit(sam, path_of(turn)).follow("Answer").press("Send the answer", answer="Order 9")

    assert page.path == path_of(turn)
    assert "Which order? sam answered: Order 9" in page.text


def test_a_long_session_is_paged_in_a_fixed_number_of_queries(engine, monkeypatch, sam):
    def add():
        turn = engine.run("refund", session="long", order_id="7", amount="5")
        engine.approve(turn)
        return turn

    def queries():
        with CaptureQueriesContext(connection) as made:
            visit(sam, path_of(turns[0]))
            Caller(sam).get(f"sessions/{turns[0].session_id}")
        return len(made)

    def shown(page):
        return [each.get("id") for each in page.root.all("article")]

    turns = [add()]
    queries()
    few = queries()
    turns += [add() for _ in range(4)]
    assert queries() == few

    monkeypatch.setattr(transcript, "TURNS_A_PAGE", 2)
    ids = [f"turn-{each.pk}" for each in turns]
    last = visit(sam, path_of(turns[0]), {"turn": turns[3].pk})
    middle = last.follow("Earlier turns")
    first = middle.follow("Earlier turns")
    assert [shown(first), shown(middle), shown(last)] == [ids[:1], ids[1:3], ids[3:]]
    assert ("earlier" in first, "follow-up" in first, "later" in last) == (False, False, False)
    assert shown(first.follow("Later turns")) == ids[1:3]
    assert visit(sam, path_of(turns[0]), {"turn": uuid.uuid4()}).status == 404


def test_replacing_after_going_back_from_waiting_really_replaces(engine, model, sam):
    model.script(call("refund_order", {"order_id": "7", "amount": "40"}))
    held = engine.run("support", "Refund order 7")
    choice = visit(sam, f"/admin/conversations/{held.session_id}/").press("Send", message="No, 20")

    choice.press("Wait")
    choice.press("Replace it")

    assert [each.status for each in sam.turns.order_by("position")] == ["cancelled", "planned"]
