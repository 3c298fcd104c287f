"""What the model is sent, given the home's roles and skills."""

import shutil

import pytest

from agentops.home.loading import load_home
from agentops.sdk import Run, playbook
from agentops.testing import call
from tests.agentops.guidance.shelf import agent, role, skill, write
from tests.support.talking import said
from tests.support.verifying import faults_in_turn
from turns.actions.retry import retry
from turns.actions.submit import submit


@pytest.fixture
def ask(engine, model, sam):
    """Run a turn, and give the last request that the model got."""
    model.otherwise = lambda request: "Done."

    def ask(name, session="s", **options):
        turn = submit(name, session_key=session, requester=sam, message="Hi", **options).turn
        engine.work(turn)
        assert (turn.status, faults_in_turn(turn)) == ("completed", [])
        return model.requests[-1]

    return ask


def offered(request):
    return [each["name"] for each in request.get("tools", [])]


def test_roles_layer_with_the_narrowest_last_and_stay_out_of_the_history(ask, home):
    for name in ("agent", "session", "turn"):
        role(home, name)
    agent(home, "desk", role="agent")
    load_home()

    first = ask("desk", role="turn", session_role="session")
    assert first["system"] == "PROMPT.\n\nROLE agent.\n\nROLE session.\n\nROLE turn."
    assert ask("desk")["system"] == "PROMPT.\n\nROLE agent.\n\nROLE session."
    assert ask("desk", role="agent")["system"] == "PROMPT.\n\nROLE session.\n\nROLE agent."
    last = ask("desk", session_role="")
    assert last["system"] == "PROMPT.\n\nROLE agent."
    assert said(last).split() == ["Hi", "Done."] * 3 + ["Hi"]


def test_the_model_is_chosen_by_call_then_role_then_agent_then_default(
    ask, engine, model, home, settings
):
    for name in ("session", "turn", "call"):
        role(home, name, model=f"anthropic/of-{name}")
    role(home, "plain")

    def talk(run: Run) -> str:
        run.prompt("1", role="call", model="anthropic/named")
        run.prompt("2", role="call")
        return run.prompt("3", role="plain")

    engine.install(playbook(model="anthropic/of-agent")(talk))
    ask("talk", session_role="session", role="turn")
    assert [each["model"] for each in model.requests] == ["named", "of-call", "of-turn"]
    assert model.requests[1]["system"] == "ROLE session.\n\nROLE turn.\n\nROLE call."
    assert ask("talk")["model"] == "of-session"
    assert ask("talk", session_role="plain")["model"] == "of-agent"
    engine.install(playbook(talk))
    assert f"anthropic/{ask('talk')['model']}" == settings.DEFAULT_MODEL


def test_a_role_that_breaks_stops_its_turn_until_it_is_mended(engine, model, home, olga):
    role(home, "brief")
    agent(home, "desk", role="brief")
    load_home()
    role(home, "brief", colour="red")
    turn = engine.run("desk", "Hi")
    assert (turn.status, model.requests) == ("needs_operator", [])
    assert "roles/brief.md, line 2: colour is not a known key" in turn.error

    role(home, "brief", "Mended.")
    model.script("Done.")
    retry(turn.pk, actor=olga)
    engine.work(turn)
    assert (turn.status, model.requests[0]["system"]) == ("completed", "PROMPT.\n\nMended.")


def test_an_agent_is_told_of_its_own_skills_and_one_that_breaks_is_left_out(ask, home, caplog):
    for name in ("refund-eu", "refund-us", "poems"):
        skill(home, name)
    agent(home, "all")
    agent(home, "some", skills="refund-*")
    agent(home, "none", skills="[]")
    load_home()

    everything, some, none = (ask(name) for name in ("all", "some", "none"))
    assert everything["system"].count("\n- ") == 3
    assert some["system"].endswith("\n- refund-eu: For refund-eu.\n- refund-us: For refund-us.")
    assert (offered(some), offered(none), none["system"]) == (["load_skill"], [], "PROMPT.")

    skill(home, "refund-eu", licence="MIT")
    assert "refund-eu" not in ask("some")["system"]
    assert "skills/refund-eu/SKILL.md, line 4: licence" in caplog.text
    shutil.rmtree(home / "skills/refund-us")
    assert offered(ask("some")) == []


def test_a_model_reads_its_own_skills_and_gains_no_tool_by_them(ask, model, home):
    skill(home, "refunds", **{"allowed-tools": "send_mail"})
    skill(home, "payroll")
    write(home, "skills/refunds/references/eu.md", "Fourteen days.")
    write(home, "skills/refunds/logo.png", b"\x89PNG")
    agent(home, "desk", skills="[refunds]")
    load_home()
    files = ["references/eu.md", "eu.md", "logo.png", "../payroll/SKILL.md"]
    model.script(
        [
            call("load_skill", {"name": "refunds"}),
            *(call("load_skill", {"name": "refunds", "file": each}) for each in files),
            call("load_skill", {"name": "payroll"}),
        ],
        call("send_mail", {"to": "kim", "body": "Hi"}),
    )
    ask("desk")

    assert "SKILL refunds" not in model.requests[0]["system"]
    whole, part, *refused = (each["content"] for each in model.results())
    assert whole.startswith("SKILL refunds.")
    assert whole.endswith("\n- logo.png\n- references/eu.md")
    assert part == "Fourteen days."
    causes = ["no file 'eu.md'", "not UTF-8 text", "no file", "no skill named", "no tool named"]
    assert [cause in told for cause, told in zip(causes, refused, strict=True)] == [True] * 5


def test_the_output_schema_in_a_file_is_held_to(engine, model, home):
    agent(home, "judge", output_schema="{properties: {n: {maximum: 3}}, required: [n]}")
    load_home()
    model.script('{"n": 4}', '{"n": 3}')
    assert engine.run("judge", "Rate it").output_text == '{"n": 3}'


@pytest.mark.slow
@pytest.mark.processes
def test_edits_additions_and_removals_apply_without_a_restart(stack, home):
    role(home, "brief", "Be brief.")
    skill(home, "old")
    agent(home, "desk", role="brief")
    stack.model.otherwise = lambda request: "Done."
    stack.start_web()
    stack.start_worker()

    def system_prompt(**body):
        turn = stack.sam.post("agents/desk/s", message="Hi", **body)
        stack.wait_for_status(stack.sam, turn["id"], "completed")
        return stack.model.requests[-1]["system"]

    before = system_prompt()
    role(home, "brief", "Be terse.")
    role(home, "added")
    skill(home, "new", "Read afresh.")
    shutil.rmtree(home / "skills/old")
    stack.model.script(call("load_skill", {"name": "new"}))
    after = system_prompt(role="added")

    words = ["Be brief.", "For old.", "Be terse.", "ROLE added.", "For new."]
    assert [each for each in words if each in before] == words[:2]
    assert [each for each in words if each in after] == words[2:]
    assert stack.model.results()[0]["content"] == "Read afresh."
