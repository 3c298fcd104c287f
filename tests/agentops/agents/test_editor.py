"""Making and changing an agent in the console."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.home.loading import load_home
from agentops.sdk import tool
from approvals.models import TrailEntry
from approvals.people.accounts import set_groups
from tests.agentops.agents.desk import publish
from tests.agentops.console.pages import client_of, post, visit
from tests.support.people import UserFactory
from tools.declaration.registry import loaded_tools
from turns.actions.blueprint import Blueprint
from turns.models import Agent

NEW, DESK = "/admin/new-agent/", "/admin/agents/desk/"


def desk():
    return Agent.objects.get(name="desk")


def trail():
    entries = TrailEntry.objects.filter(subject="desk")
    return [(each.type, each.actor and each.actor.username) for each in entries]


def test_an_admin_makes_an_agent_with_a_form_and_staff_use_it(engine, ada, sam):
    page = visit(ada, NEW).press("Add a field", name="desk", prompt="One\r\nTwo", steps="1 000")
    page = page.press("Add a field", {"field0-name": "size", "field0-type": "choice"})
    page = page.press("Add a field", {"field0-choices": "no\r\n\r\n007", "field1-name": "from"})
    page = page.press("Move up field 2").press("Add a field").press("Remove field 4")
    sent = page.press("Publish", tools=["get_order"], deadline_seconds="2 hours", note="First")
    assert "Published version 1" in sent.text
    assert (
        "Nothing has changed"
        in page.press("Publish", tools=["get_order"], deadline_seconds="2 hours").text
    )

    version = desk().current_version
    written = Blueprint.of(version).written
    assert (version.author, version.note, version.prompt) == (ada, "First", "One\nTwo")
    assert written["limits"] == {"deadline_seconds": 7200, "steps": 1000}
    assert [(each["name"], each["choices"]) for each in written["fields"]] == [
        ("from", []),
        ("size", ["no", "007"]),
    ]
    assert trail() == [("agent_added", "ada")]
    visit(sam, DESK).follow("Start a task").press("Submit", {"from": "Kim", "size": "007"})
    assert sam.turns.get().input == {"from": "Kim", "size": "007"}


def test_a_fault_is_shown_at_its_field_and_loses_nothing(engine, ada):
    page = visit(ada, NEW).press("Add a field").press("Add a field", name="desk", prompt="Keep me")
    for typed, place, message in [
        ({"name": "My desk"}, "id_name", "small letters"),
        ({"name": "support"}, "id_name", "is taken"),
        ({"model": "openai/gpt"}, "id_model", "no [providers.openai]"),
        ({"model": "sonnet"}, "id_model", "provider/model"),
        ({"owner": "nobody"}, "id_owner", "active person"),
        ({"tools": ["get_ordr"]}, "id_tools", "Did you mean 'get_order'"),
        ({"steps": "0"}, "id_steps", "greater than 0"),
        ({"cost": "lots"}, "id_cost", "number"),
        ({"field1-name": "2nd"}, "id_field1-name", "begin with a letter"),
        ({"field1-name": "attachments"}, "id_field1-name", "kept for the files"),
        ({"field1-name": "a", "field1-type": "choice"}, "id_field1-choices", "what can be chosen"),
    ]:
        refused = page.press("Publish", typed)
        [link] = refused["problems"].all("a")
        assert (refused.status, link.get("href")) == (400, f"#{place}")
        assert message in link.text
        assert refused.fields("Publish")["prompt"] == "Keep me"
    assert not Agent.objects.filter(name="desk").exists()


def test_saving_what_was_opened_makes_no_version(engine, ada, olga):
    limits = {"cost": "1234.50", "deadline_seconds": 90.5, "tokens": 5000, "daily_cost": "1.234"}
    publish(ada, limits=limits, owner="olga", tools=["refund_order", "get_order"])
    assert "version 1 stays" in visit(ada, DESK).follow("Edit").press("Publish", note="Same").text
    assert desk().history.count() == 1


def test_saving_over_a_colleague_is_refused_and_keeps_the_draft(engine, ada, root):
    publish(ada)
    page = visit(ada, f"{DESK}edit/")
    publish(root, description="Root's words")
    page = page.press("Publish", prompt="Ada's words")
    assert page.status == 409
    assert "root published version 2" in page["overtaken"].text
    assert "Root's words" in page["overtaken"].text
    assert page.press("Publish").status == 409

    page.press("Publish", replaces="2")
    assert (desk().current_version.number, desk().current_version.prompt) == (3, "Ada's words")


def test_any_two_versions_compare_and_a_rollback_is_a_new_one(engine, ada, olga, sam):
    first = publish(ada)
    publish(ada, prompt="You work at the refund desk.\nBe\u200b brief.", note="Why not")
    set_groups(ada, ["finance"])
    set_groups(olga, ["finance"])
    publish(ada, tools=["get_order"], prompt="Other", fields=[], team="finance")

    page = visit(olga, f"{DESK}history/", {"from": 1, "to": 2})
    assert page.rows[-2:] == ["2 − Removed Be brief.", "2 + Added Be ⟨U+200B⟩ brief."]  # noqa: RUF001
    assert "Why not" in page["versions"].text
    assert "Roll back" not in page.text
    latest = visit(ada, f"{DESK}history/")
    assert "Tool refund_order Allowed not set" in latest.rows
    assert "Field order_id Order Text Required not set" in latest.rows

    page = latest.follow("Roll back to version 1").press("Roll back")
    now = desk().current_version
    assert (now.number, now.text, desk().team.name) == (4, first.text, "finance")
    assert "Back to version 1" in page["versions"].text
    assert trail()[-1] == ("agent_rolled_back", "ada")
    assert visit(ada, f"{DESK}history/", {"to": 9}).status == 404


def test_a_rollback_says_what_is_gone(engine, ada, settings):
    engine.install(tool(name="fax")(lambda: None))
    settings.PROVIDERS = {**settings.PROVIDERS, "old": settings.PROVIDERS["anthropic"]}
    publish(ada, tools=["fax"], model="old/model")
    publish(ada)
    del loaded_tools["fax"], settings.PROVIDERS["old"]

    page = post(ada, f"{DESK}history/1/roll-back/", {"seen_version": 2})
    assert (page.status, desk().history.count()) == (400, 2)
    assert "tool 'fax'" in page["problems"].text
    assert "no [providers.old]" in page["problems"].text
    assert "fax This tool no longer exists" in page.follow("Open it in the editor").text


def test_a_retired_agent_takes_no_tasks_until_it_is_restored(engine, ada, sam):
    publish(ada)
    page = visit(ada, DESK).follow("Retire").press("Retire Desk")
    load_home()
    assert [visit(sam, each).status for each in (DESK, "/admin/new/desk/")] == [404, 404]
    assert "Desk" in visit(ada, "/admin/agents/")["retired"].text
    assert visit(ada, f"{DESK}edit/").status == 409

    page.press("Restore")
    assert visit(sam, "/admin/new/desk/").status == 200
    assert [kind for kind, _ in trail()] == ["agent_added", "agent_retired", "agent_restored"]


def test_a_restart_keeps_a_console_agent_and_its_export_takes_it_over(engine, ada, home):
    version = publish(ada)
    load_home()
    assert desk().current_version == version

    export = client_of(ada).get(f"{DESK}export/")
    assert 'filename="desk.md"' in export["Content-Disposition"]
    (home / "agents/desk.md").write_bytes(export.content)
    load_home()
    load_home()
    assert (desk().current_version, desk().source) == (version, "agents/desk.md")
    assert trail() == [("agent_added", "ada"), ("agent_taken_over", None)]
    for action in ("edit", "retire", "history/1/roll-back"):
        assert post(ada, f"{DESK}{action}/", {"seen_version": 1, "prompt": "Mine"}).status == 409

    visit(ada, DESK).follow("Copy as a new agent").press("Publish", name="copy")
    assert Agent.objects.get(name="copy").current_version.text == version.text
    assert "Copy as" not in visit(ada, "/admin/agents/refund/").text


def test_another_teams_admin_learns_only_that_the_name_is_taken(engine, ada, sam, olga):
    outsider = UserFactory(holds=["admin"])
    set_groups(ada, ["finance"])
    publish(ada, team="finance")
    for action in ("", "edit/", "history/", "export/", "retire/", "history/1/roll-back/"):
        assert visit(outsider, DESK + action).status == 404
    for action in ("edit/", "retire/", "restore/"):
        assert post(outsider, DESK + action, {"seen_version": 1, "prompt": "Mine"}).status == 404
    assert visit(outsider, NEW, {"copy": "desk"}).status == 404
    page = visit(outsider, NEW)
    for button in ("Publish", "Try it"):
        refused = page.press(button, name="desk", prompt="Mine")
        assert refused["problems"].text.endswith("That name is taken. Choose another.")
    assert "group that you are in" in page.press("Publish", name="b", team="finance").text
    assert "in the agent's team" in visit(ada, f"{DESK}edit/").press("Publish", owner="sam").text
    assert [visit(each, NEW).status for each in (sam, olga)] == [403, 403]
    assert visit(sam, "/admin/agents/support/history/").status == 403
    assert desk().versions.count() == 1


def test_the_history_makes_as_many_queries_for_many_versions(engine, ada):
    client, counts = client_of(ada), []
    for prompts in (range(2), range(2, 20)):
        for prompt in prompts:
            publish(ada, prompt=str(prompt))
        client.get(f"{DESK}history/")
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"{DESK}history/").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
