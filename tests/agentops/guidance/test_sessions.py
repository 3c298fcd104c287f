"""Choosing a role, and pinning notes, through the API and the console."""

from agentops.home.loading import load_home
from agentops.testing import call
from approvals.models import TrailEntry
from approvals.people.accounts import set_groups
from tests.agentops.agents.desk import blueprint
from tests.agentops.api.caller import Caller, problem
from tests.agentops.console.pages import post, visit
from tests.agentops.guidance.shelf import agent, role
from tests.support.people import UserFactory
from tests.support.talking import said
from tools.base import clock
from turns.actions.drafts import save_draft
from turns.actions.replay import fork
from turns.actions.submit import submit_trial
from turns.models import AgentTurn, PinnedNote, SessionContext
from turns.models.retention import LegalHold


def trail(session):
    entries = TrailEntry.objects.filter(subject=str(session.pk))
    return [(each.type, each.actor.username, each.detail) for each in entries]


def page_of(session):
    return f"/admin/conversations/{session.pk}/settings/"


def test_both_roles_are_checked_and_count_for_idempotency(engine, home, sam):
    role(home, "brief")
    role(home, "formal")
    agent(home, "desk", fields="[{name: role, required: false}]")
    load_home()
    role(home, "broken", hidden="x")
    api, key = Caller(sam), {"Idempotency-Key": "k"}

    def send(**body):
        return api.post("agents/desk/s", {"message": "Hi", **body}, headers=key)

    for field in ("role", "session_role"):
        refused = send(**{field: "breif"})
        [error] = refused.json()["errors"]
        assert (problem(refused), error["field"]) == ((400, "unknown_role"), field)
        assert "Did you mean 'brief'" in refused.json()["detail"]
    broken = send(role="broken")
    assert problem(broken) == (400, "guidance_unreadable")
    assert "hidden" not in broken.text
    assert not SessionContext.objects.exists()

    both = {"role": "brief", "session_role": "formal"}
    assert send(**both).status_code == 202
    (home / "roles/brief.md").unlink()
    assert send(**both).status_code == 200
    for other in ({"role": "formal"}, {"session_role": ""}, {"session_role": None}):
        assert send(**both | other).status_code == 422
    turn = AgentTurn.objects.get()
    assert (turn.brief.role, turn.session.role) == ("brief", "formal")
    assert trail(turn.session) == [
        ("session_role_changed", "sam", {"before": "", "after": "formal"})
    ]


def test_an_owner_sets_the_role_and_notes_that_the_model_then_reads(engine, model, home, sam):
    role(home, "brief", description="Few words")
    model.otherwise = lambda request: "Done."
    session = engine.run("support", "Hi", session="s").session
    page = visit(sam, page_of(session))
    assert "Few words" in page["role"].text
    page = page.press("Save the role", role="brief").press("Pin", text="Kim <b>prefers</b> mail.")
    assert "Kim <b>prefers</b> mail. sam" in page["notes"].text
    engine.run("support", "Again", session="s")
    assert model.requests[-1]["system"].endswith("ROLE brief.")
    assert "prefers" in said(model.requests[-1])

    refused = page.press("Pin", text="x" * 4000)
    assert (refused.status, refused.fields("Pin")["text"]) == (400, "x" * 4000)
    (home / "roles/brief.md").unlink()
    assert "There is no role named 'brief'" in page.press("Save the role")["role"].text
    note_id = str(session.notes.get().pk)
    page.press("Remove note 1").press("Save the role", role="")
    assert "no longer" in page.press("Remove note 1").text
    engine.run("support", "Once more", session="s")
    assert "prefers" not in said(model.requests[-1])
    assert [(kind, detail) for kind, _, detail in trail(session)] == [
        ("session_role_changed", {"before": "", "after": "brief"}),
        ("note_pinned", {"note_id": note_id}),
        ("note_unpinned", {"note_id": note_id}),
        ("session_role_changed", {"before": "brief", "after": ""}),
    ]


def test_only_the_owner_and_the_teams_operators_may(engine, model, home, sam, sue, rita, olga):
    role(home, "brief")
    for member in (sam, sue, rita, olga):
        set_groups(member, ["desk"])
    outsider = UserFactory(holds=["operator"])
    engine.publish_agent("desk", tools=["send_mail"], team="desk")
    model.script(call("send_mail", {"to": "kim", "body": "Hi"}))
    session = engine.run("desk", "Hi").session
    base, operator = f"sessions/{session.pk}", Caller(olga)

    pinned, again = (operator.post(f"{base}/notes", {"text": "Mind"}) for _ in range(2))
    assert (pinned.status_code, again.status_code, again.json()) == (201, 200, pinned.json())
    remove = f"notes/{pinned.json()['id']}/remove"
    for user, status in [(rita, 403), (sue, 404), (outsider, 404)]:
        api = Caller(user)
        posts = [("role", {"role": "brief"}), ("notes", {"text": "x"}), (remove, {})]
        answers = [api.get(f"{base}/settings"), *(api.post(f"{base}/{p}", b) for p, b in posts)]
        assert {each.status_code for each in answers} == {status}
        assert post(user, page_of(session), {"do": "pin", "text": "x"}).status == status

    changed = operator.post(f"{base}/role", {"role": "brief"}).json()
    assert changed == Caller(sam).get(f"{base}/settings").json()
    assert (changed["role"], changed["notes"]) == ("brief", [pinned.json()])
    other = engine.submit("desk", "Another").session
    assert problem(operator.post(f"sessions/{other.pk}/{remove}")) == (404, "unknown_note")
    hold = LegalHold.objects.create(person=sam, placed_by=olga)
    assert problem(operator.post(f"{base}/{remove}")) == (409, "legal_hold")
    LegalHold.objects.filter(pk=hold.pk).update(released_at=clock.now(), released_by=olga)
    assert operator.post(f"{base}/{remove}").json()["notes"] == []
    assert [actor for _, actor, _ in trail(session)] == ["olga"] * 3


def test_tasks_replays_trials_and_erased_sessions_are_refused(engine, model, root):
    engine.publish_agent("boss", tools=["task"])
    model.script(call("task", {"prompt": "Look."}), "Seen.", "Done.")
    turn = engine.run("boss", "Go")
    draft = save_draft("desk", blueprint(fields=[]), actor=root, seen_version=0)
    sessions = [
        turn.session.task_sessions.get(),
        fork(turn.pk, actor=root).session,
        submit_trial(draft, actor=root, message="Hi").turn.session,
        turn.session,
    ]
    SessionContext.objects.filter(pk=turn.session_id).update(erased_at=clock.now())
    api = Caller(root)
    for session, code in zip(sessions, [*["not_a_conversation"] * 3, "erased"], strict=True):
        assert problem(api.post(f"sessions/{session.pk}/notes", {"text": "x"})) == (409, code)
        assert problem(api.post(f"sessions/{session.pk}/role", {"role": ""})) == (409, code)
        assert not list(visit(root, page_of(session))["content"].all("form"))
    assert not PinnedNote.objects.exists()
