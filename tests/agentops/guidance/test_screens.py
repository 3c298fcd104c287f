"""The catalogue of roles and skills, and the keys that name them in the editor and the API."""

import shutil

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentops.home.loading import load_home
from approvals.people.accounts import set_groups
from tests.agentops.agents.desk import DESK, publish
from tests.agentops.api.caller import Caller, faulty_fields
from tests.agentops.console.pages import visit
from tests.agentops.guidance.shelf import agent, role, skill, write
from turns.actions.session_settings import change_role, pin_note
from turns.models import Agent

LIST, EDIT = "/admin/guidance/", "/admin/agents/desk/edit/"


def desk():
    return Agent.objects.get(name="desk").current_version


def test_the_catalogue_shows_users_and_faults_to_those_who_oversee(engine, home, olga, ada, sam):
    assert "No roles yet" in visit(olga, LIST).text
    role(home, "brief", description="Few words", model="anthropic/claude-haiku-4-5")
    role(home, "gone")
    skill(home, "refunds", license="MIT", metadata="{items: two}")
    write(home, "skills/refunds/eu.md", "x")
    agent(home, "open", role="gone", skills="[]")
    agent(home, "hidden", role="brief", team="finance")
    load_home()
    (home / "roles/gone.md").unlink()
    skill(home, "poems", licence="MIT")
    session = engine.submit("support", "Hi").session
    change_role(session.pk, role="brief", actor=sam)

    page = visit(olga, LIST)
    brief, gone, poems, refunds = page.rows
    assert brief == "brief Few words anthropic/claude-haiku-4-5 None of your agents Ready"
    assert gone == "gone roles/gone.md: There is no such file. Open Cannot be read"
    assert "skills/poems/SKILL.md, line 4: licence" in poems
    assert refunds == "refunds For refunds. Support Ready"
    assert "2 files" in page["faults"].text
    assert visit(ada, LIST, {"q": "FEW"}).rows == [brief]
    assert "line 4" in page.follow("poems")["fault"].text
    detail = page.follow("refunds")
    assert all(each in detail.text for each in ("SKILL refunds.", "eu.md", "MIT", "items two"))
    assert "sam" in page.follow("brief")["sessions"].text
    assert "sessions" not in visit(ada, f"{LIST}roles/brief/")
    assert "Its role, gone, is missing" in visit(sam, "/admin/agents/open/").text

    set_groups(ada, ["finance"])
    api = Caller(ada)
    roles = api.get("roles").json()["results"]
    assert [(each["name"], each["agents"], each["model"]) for each in roles] == [
        ("brief", ["hidden"], "anthropic/claude-haiku-4-5"),
        ("gone", ["open"], None),
    ]
    assert api.get("roles/brief").json()["text"] == "ROLE brief."
    assert [bool(each["obstacle"]) for each in api.get("skills").json()["results"]] == [True, False]
    assert [api.get(f"skills/{n}").json()["files"] for n in ("refunds", "poems")] == [["eu.md"], []]
    assert {api.get(each).status_code for each in ("roles/x", "skills/..")} == {404}
    staff = Caller(sam)
    for path in ("roles", "roles/brief", "skills", "skills/refunds"):
        assert staff.get(path).status_code == 403
    assert {visit(sam, LIST + each).status for each in ("", "roles/brief/", "skills/x/")} == {403}


def test_the_pages_make_as_many_queries_for_many_rows(engine, home, olga, sam):
    first = engine.submit("support", "Hi").session
    paths = [LIST, f"{LIST}roles/r0/", f"/admin/conversations/{first.pk}/settings/"]

    def queries(numbers):
        for number in numbers:
            role(home, f"r{number}")
            skill(home, f"s{number}")
            engine.publish_agent(f"a{number}", tools=[])
            change_role(engine.submit(f"a{number}", "Hi").session_id, role="r0", actor=sam)
            pin_note(first.pk, text=f"Note {number}", actor=sam)
        visit(olga, LIST)
        with CaptureQueriesContext(connection) as made:
            assert {visit(olga, path).status for path in paths} == {200}
        return len(made)

    assert queries(range(2)) == queries(range(2, 20))


def test_the_editor_sets_keeps_compares_and_exports_the_keys(engine, home, ada):
    role(home, "brief")
    skill(home, "poems")
    assert publish(ada).skills == ["*"]
    page = visit(ada, EDIT)
    typed = {
        "role": "brief",
        "fallback_model": "anthropic/claude-haiku-4-5",
        "skills": ["poems"],
        "skill_globs": "refund-*, a?",
        "output_schema": "properties:\r\n  n: {maximum: 3}",
    }
    for key, wrong, message in [
        ("fallback_model", "haiku", "provider/model"),
        ("role", "nope", "no such file"),
        ("skills", ["poem"], "Did you mean 'poems'"),
        ("output_schema", '{"type": "object",\n"a"', "neither JSON nor YAML"),
        ("output_schema", 'title: "\\UFFFFFFFF"', "neither JSON nor YAML"),
        ("output_schema", "not: {$ref: other.json}", "not.$ref: Nothing is fetched"),
    ]:
        refused = page.press("Publish", typed | {key: wrong})
        [link] = refused["problems"].all("a")
        assert (link.get("href"), message in link.text) == (f"#id_{key}", True)
        assert refused.fields("Publish")[key] in (wrong, str(wrong).replace("\n", "\r\n"))

    assert '"maximum": 3' in page.press("Publish", typed)["output"].text
    assert (desk().role, desk().skills) == ("brief", ["a?", "poems", "refund-*"])
    assert "version 2 stays" in visit(ada, EDIT).press("Publish").text
    history = visit(ada, "/admin/agents/desk/history/")
    assert {"Role not set brief", "Skills All a?, poems, refund-*"} <= set(history.rows)
    assert '"maximum": 3' in history["schema-diff"].text

    shutil.rmtree(home / "skills")
    page = visit(ada, EDIT)
    assert "poems This skill is missing" in page["id_skills"].text
    page.press("Publish", skills=None, skill_globs="")
    published = desk()
    write(home, "agents/desk.md", Caller(ada).get("definitions/desk/export").content)
    load_home()
    assert (desk(), published.skills) == (published, [])


def test_the_api_takes_and_shows_the_keys(engine, home, ada, sam):
    role(home, "brief")
    schema = {"properties": {"z": {"multipleOf": 0.01}, "a": {"const": None}}}
    keys = {"role": "brief", "skills": [], "fallback_model": "anthropic/claude-haiku-4-5"}
    api, keys = Caller(ada), keys | {"output_schema": schema}
    wrong = DESK | {"role": "x", "skills": ["y"], "output_schema": {"type": 1}}
    assert faulty_fields(api.post("definitions/desk", {"definition": wrong})) == [
        "definition.role",
        "definition.skills.0",
        "definition.output_schema.type",
    ]
    saved = api.post("definitions/desk", {"definition": DESK | keys}).json()["definition"]
    for shown in (saved, Caller(sam).get("agents/desk").json()):
        assert {key: shown[key] for key in keys} == keys
        assert list(shown["output_schema"]["properties"]) == ["z", "a"]
