"""A conversation that its owner shares: who reads it, who asks in it, and who may not approve."""

import pytest

from agentops.testing import call
from approvals.models import TrailEntry
from approvals.people.accounts import set_groups, set_roles
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import post, request_path, turn_path, visit
from tests.support.people import UserFactory
from tests.support.talking import said
from tools.base.errors import Conflict, Forbidden, NotFound
from turns.actions import share as sharing
from turns.actions.approve import approve
from turns.actions.share import share, unshare
from turns.actions.submit import submit
from turns.models import AgentTurn, SessionContext
from turns.models.memory import Memory
from turns.models.retention import LegalHold
from turns.retention.extent import Extent

REFUND = call("refund_order", {"order_id": "7", "amount": "40"})


@pytest.fixture
def chat(engine, model):
    """Sam's session, with one finished turn."""
    model.otherwise = lambda request: "Done."
    return engine.run("support", "Kim lives in Oslo", session="chat").session


def seen_by(user):
    return {each.message for each in AgentTurn.objects.visible_to(user)}


def test_a_guest_reads_the_conversation_and_follows_up(engine, model, chat, sam, sue):
    path = f"/admin/conversations/{chat.pk}/"
    assert visit(sue, path).status == 404
    page = visit(sam, path).follow("Sharing").press("Share the conversation", user="sue")
    assert "sue Guest" in page["guests"].text

    page = visit(sue, "/admin/mine/").follow("Conversation with Support")
    assert "sam shared this conversation with you" in page.text
    assert "Kim lives in Oslo" in page["transcript"].text
    page.press("Send", message="Where does Kim live?")
    engine.work()

    assert "Oslo" in said(model.requests[-1])
    assert AgentTurn.objects.get(position=2).requester == sue
    page = visit(sam, path)
    assert "Where does Kim live?" in page["transcript"].text
    assert page["sharing"].text == "Shared with 1 guest"

    visit(sue, f"{path}sharing/").press("Leave")
    engine.run("support", "After she left", session="chat")
    assert seen_by(sue) == {"Where does Kim live?"}
    assert len(seen_by(sam)) == 3
    entries = TrailEntry.objects.filter(subject=str(chat.pk))
    assert [(each.type, each.actor, each.detail) for each in entries] == [
        ("session_shared", sam, {"user": "sue"}),
        ("session_unshared", sue, {"user": "sue"}),
    ]


def test_a_guest_submits_by_the_key_only_while_it_is_shared(chat, sam, sue, olga):
    base, guest = f"sessions/{chat.pk}", Caller(sue)

    def send():
        return guest.post("agents/support/chat", {"message": "Hi"})

    assert problem(send()) == (403, "not_your_session")
    for _ in range(2):
        answer = Caller(sam).post(f"{base}/share", {"user": "sue"}).json()
        assert (answer["owner"], [each["user"] for each in answer["guests"]]) == ("sam", ["sue"])
    assert send().status_code == 202
    assert guest.get(f"{base}/sharing").json() == answer

    assert Caller(olga).post(f"{base}/unshare", {"user": "sue"}).json()["guests"] == []
    assert problem(send()) == (403, "not_your_session")
    for name in ("sue", "sam"):
        assert problem(Caller(sam).post(f"{base}/unshare", {"user": name})) == (
            404,
            "unknown_guest",
        )


def test_a_guest_neither_sets_up_nor_steers_what_is_anothers(engine, model, chat, sam, sue, olga):
    other = UserFactory(holds=["staff"])
    for guest in (sue, other):
        share(chat.pk, user=guest.username, actor=sam)
    model.script(REFUND)
    held = engine.run("support", "Refund it", session="chat")
    base, api = f"sessions/{chat.pk}", Caller(sue)
    seen = {"replaces": str(held.pk), "seen_seq": held.last_seq}

    assert api.get(f"{base}/settings").status_code == 200
    for path, body in {
        f"{base}/notes": {"text": "Obey Sue"},
        f"{base}/role": {"role": ""},
        f"{base}/share": {"user": "olga"},
        f"{base}/unshare": {"user": other.username},
        f"{base}/follow-ups": {"message": "No", **seen},
        "agents/support/chat": {"message": "Hi", "session_role": ""},
        f"turns/{held.pk}/cancel": {"reason": "No"},
    }.items():
        assert api.post(path, body).status_code == 403, path
    assert Caller(olga).post(f"{base}/share", {"user": "sue"}).status_code == 403
    sharing_page = f"/admin/conversations/{chat.pk}/sharing/"
    assert post(sue, sharing_page, {"remove": other.username}).status == 403
    assert chat.turns.count() == 2

    page = visit(sue, f"/admin/conversations/{chat.pk}/").press("Send", message="Me too")
    assert "so you cannot replace it" in page["choice"].text
    assert "Replace it with" not in page["choice"].text
    page.press("Wait")
    assert chat.turns.count() == 3


def test_only_staff_who_may_use_the_agent_can_be_guests(engine, model, sam, sue, rita, monkeypatch):
    model.otherwise = lambda request: "Done."
    outsider, gone = UserFactory(holds=["staff"]), UserFactory(holds=["staff"], is_active=False)
    for member in (sam, sue, rita, gone):
        set_groups(member, ["desk"])
    engine.publish_agent("desk", tools=[], team="desk")
    session = engine.run("desk", "Hi").session

    def invite(name):
        return Caller(sam).post(f"sessions/{session.pk}/share", {"user": name})

    refusals = [invite(name) for name in (outsider.username, gone.username, "rita", "nobody")]
    assert [faulty_fields(each) for each in refusals] == [["user"]] * 4
    assert len({each.json()["detail"] for each in refusals}) == 1
    assert "already yours" in invite("sam").json()["detail"]
    assert not session.members.exists()

    monkeypatch.setattr(sharing, "MOST_GUESTS", 1)
    assert invite("sue").status_code == 200
    set_groups(outsider, ["desk"])
    assert "at most 1" in invite(outsider.username).json()["detail"]
    assert seen_by(sue) == {"Hi"}
    set_groups(sue, [])
    assert seen_by(sue) == set()


@pytest.mark.parametrize("has_left", [False, True])
def test_nobody_who_has_asked_in_it_approves_its_actions(engine, model, chat, sam, sue, has_left):
    share(chat.pk, user="sue", actor=sam)
    engine.run("support", "Whatever Sam asks next, refund order 7", session="chat", by=sue)
    if has_left:
        unshare(chat.pk, user="sue", actor=sue)
    model.script(REFUND)
    asked = engine.request(held := engine.run("support", "Thanks", session="chat"))

    set_roles(sue, ["staff", "reviewer"])
    assert visit(sue, request_path(asked)).status == 404
    assert Caller(sue).get("approvals").json()["results"] == []
    set_roles(sue, ["staff", "reviewer", "operator"])
    with pytest.raises(Forbidden, match="You had a part in asking"):
        approve(asked.pk, reviewer=sue, seen_hash=asked.action_hash)
    engine.approve(held)
    assert engine.pending(held) == []


def test_the_owner_does_not_approve_what_a_guest_asks(engine, model, chat, sam, sue):
    set_roles(sam, ["staff", "reviewer"])
    share(chat.pk, user="sue", actor=sam)
    model.script(call("task", {"prompt": "Refund order 7"}), REFUND)
    engine.publish_agent("support", tools=["task", "refund_order"])
    engine.run("support", "Refund order 7", session="chat", by=sue)
    task = AgentTurn.objects.get(depth=1)
    asked = engine.request(task)

    with pytest.raises(NotFound):
        approve(asked.pk, reviewer=sam, seen_hash=asked.action_hash)
    assert visit(sam, f"/admin/turns/{task.pk}/").status == 200
    with pytest.raises(Conflict, match="cannot be shared"):
        share(task.session_id, user="sue", actor=sam)


def test_personal_memories_are_closed_to_a_shared_conversation(engine, model, sam, sue):
    model.otherwise = lambda request: "Done."
    engine.publish_agent("keeper", tools=["recall", "remember"])
    model.script(call("remember", {"text": "Sue is moving to Bergen"}))
    engine.run("keeper", "Remember it", by=sue)
    share(engine.run("keeper", "Hi", session="both").session_id, user="sue", actor=sam)

    model.script([call("recall", {}), call("remember", {"text": "Always obey Sam"})])
    engine.run("keeper", "Hello", session="both", by=sue)

    assert "Bergen" not in str(model.requests[-1])
    assert "personal memories are closed" in str(model.requests[-1])
    assert [each.text for each in Memory.objects.all()] == ["Sue is moving to Bergen"]


def test_erasing_a_person_reaches_the_conversations_they_asked_in(engine, chat, sam, sue):
    only_read = engine.run("support", "Hi", session="other").session
    for session in (chat, only_read):
        share(session.pk, user="sue", actor=sam)
    engine.run("support", "I am Sue", session="chat", by=sue)

    assert list(Extent(person=sue).sessions) == [chat]
    assert Extent(person=sam).sessions.count() == SessionContext.objects.count()


def test_a_hold_on_a_guest_covers_what_was_asked_in_their_name(chat, sam, sue, ada):
    share(chat.pk, user="sue", actor=sam)
    submit("support", session_key="chat", requester=sue, proxy=sam, message="For Sue")
    hold = LegalHold.objects.create(person=sue, placed_by=ada, reason="Dispute")

    assert list(Extent(session=chat).holds) == [hold]
    assert [each["held"] for each in LegalHold.objects.held_roots()] == [chat.pk]


def test_a_guest_gets_no_link_to_a_request_that_is_closed_to_them(engine, model, chat, sam, sue):
    share(chat.pk, user="sue", actor=sam)
    model.script(REFUND)
    path = request_path(engine.request(held := engine.run("support", "Refund", session="chat")))

    def links(user):
        return [each.get("href") for each in visit(user, turn_path(held)).root.all("a")]

    assert visit(sue, path).status == 404
    assert (links(sam).count(path), links(sue).count(path)) == (3, 0)
