"""A trial of a draft reads for real, and stops before every write."""

import pytest

from agentops.sdk import tool
from agentops.testing import call
from approvals.models import ApprovalGrant, ApprovalRequest
from approvals.people.accounts import set_groups
from tests.agentops.agents.desk import blueprint, publish
from tests.agentops.console.pages import visit
from tools.base.errors import Invalid, NotFound
from turns.actions.drafts import save_draft
from turns.actions.submit import submit_trial
from turns.models import Agent


def test_a_trial_says_what_would_have_become_of_each_write(engine, model, outside, ada):
    ran = []
    engine.install(tool(name="note", mode="confirm_once")(lambda: ran.append(1)))
    big = [{"argument": "amount", "op": ">", "value": 100}]
    engine.rules(
        {"tool": "send_mail", "effect": "allow"},
        {"tool": "refund_order", "effect": "deny", "when": big},
    )
    model.script(
        call("get_order", {"order_id": "7"}),
        [
            call("send_mail", {"to": "kim", "body": "Hi\u200b"}),
            call("refund_order", {"order_id": "7", "amount": "400"}),
            call("refund_order", {"order_id": "7", "amount": "4"}),
            call("note", {}),
        ],
        "I would have refunded it.",
    )
    tools = ["get_order", "note", "refund_order", "send_mail"]
    editor = visit(ada, "/admin/new-agent/")
    form = editor.press("Try it", name="desk", prompt="Draft", tools=tools, note="Mine")
    page = form.press("Run the trial", message="Refund 7")
    assert form.press("Run the trial", message="Refund 7").path == page.path
    engine.work()

    page = visit(ada, page.path)
    allowed, denied, reviewed, once = (each.text for each in page["stops"].all("article"))
    assert "Would run without review send_mail · The rule “Rule 1” allows this." in allowed
    assert "⟨U+200B⟩" in allowed
    assert "Would be denied refund_order · The rule “Rule 2” denies this. Amount 400" in denied
    assert "Would be put to reviewers" in reviewed
    assert "Notify yes" in reviewed
    assert "unless this very call had one earlier" in once
    assert "Customer Kim" in page["reads"].text
    assert "I would have refunded it." in page["reply"].text
    assert model.requests[0]["messages"][0]["content"][0]["text"] == "Refund 7"
    assert (ran, outside.refunds, outside.entries("mails")) == ([], [], [])
    assert (ApprovalRequest.objects.count(), ApprovalGrant.objects.count()) == (0, 0)

    assert page.follow("Try again").fields("Run the trial")["message"] == "Refund 7"
    page.follow("Back to the editor").press("Publish")
    version = Agent.objects.visible_to(ada).get(name="desk").current_version
    assert (version.number, version.prompt, version.note) == (1, "Draft", "Mine")
    assert version.tools == tools


def test_an_agent_with_only_trials_is_in_no_list(engine, ada, sam, olga, root):
    set_groups(ada, ["finance"])
    draft = save_draft("desk", blueprint(owner="sam"), actor=ada, seen_version=0)
    turn = submit_trial(draft, actor=ada, input={"order_id": "7"}).turn

    for user in (sam, olga, ada):
        assert "Desk" not in visit(user, "/admin/agents/").text
        assert visit(user, "/admin/agents/desk/").status == 404
    assert "Desk" not in visit(ada, "/admin/tools/get_order/")["users"].text
    assert visit(sam, f"/admin/turns/{turn.pk}/").status == 404
    with pytest.raises(NotFound):
        engine.submit("desk", order_id="7")
    for path in (f"drafts/{draft.pk}/", f"trials/{turn.pk}/", f"new-agent/?draft={draft.pk}"):
        assert visit(root, f"/admin/{path}").status == 404

    save_draft("desk", blueprint(team="finance"), actor=ada, seen_version=0)
    assert visit(olga, f"/admin/turns/{turn.pk}/").status == 404


def test_a_trial_leaves_the_published_version_alone_and_cannot_be_joined(engine, root, ada):
    version = publish(root)
    draft = save_draft("desk", blueprint(prompt="Draft"), actor=root, seen_version=1)
    first, second = (submit_trial(draft, actor=root, input={"order_id": "7"}).turn for _ in "12")
    assert (first.version, engine.submit("desk", order_id="7").version) == (draft, version)
    assert first.session != second.session
    with pytest.raises(Invalid, match="kept for trials"):
        engine.submit("desk", "Now for real", session=first.session.key, by=root)
    for actor, wrong in [(ada, draft), (root, version)]:
        with pytest.raises(NotFound):
            submit_trial(wrong, actor=actor, input={"order_id": "7"})

    publish(ada, prompt="Meanwhile")
    editor = visit(root, f"/admin/trials/{first.pk}/").follow("Back to the editor")
    assert editor.press("Publish").status == 409


def test_a_colleagues_trials_keep_their_agents_name(engine, ada, root):
    set_groups(ada, ["HR"])
    draft = save_draft("desk", blueprint(team="HR", fields=[]), actor=ada, seen_version=0)
    submit_trial(draft, actor=ada, message="What does Kim earn?")

    for take in (publish, lambda by: save_draft("desk", blueprint(), actor=by, seen_version=0)):
        with pytest.raises(Invalid, match="name is taken"):
            take(root)
    assert publish(ada, team="HR").number == 1
