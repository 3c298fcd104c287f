"""Servers that change their tools, or are not there."""

import pytest

from agentops.home.errors import HomeError
from agentops.testing import Point
from agentops.testing import call as model_call
from approvals.models import ApprovalRequest
from tests.agentops.console.pages import request_path, visit
from tests.tools.toolkits.mcp.desk import NOTE, TOOLS
from tools.base import faults
from tools.declaration.modes import Flow
from tools.declaration.registry import loaded_tools
from tools.toolkits.mcp import server
from tools.toolkits.mcp.pool import pool
from tools.toolkits.mcp.settings import ServerSettings
from tools.toolkits.mcp.toolkit import tools
from turns.actions.recheck import _with_changed_tool
from turns.engine.results import is_withheld
from turns.models import BackgroundJob

pytestmark = pytest.mark.once

READING = '[mcp.desk.tools.peek]\nmode = "safe_readonly"\nflows = []\n'
AGENT = "---\ntools: [get_order, desk__peek]\n---\nYou help."
RULE = """
[[rules]]
name = "Not there"
tool = "desk__note"
effect = "deny"
when = [{{ argument = "shelf", op = "==", value = "{shelf}" }}]
"""


def test_an_approved_call_does_not_run_against_a_changed_tool(engine, configure, call, desk, rita):
    configure(desk.table)
    turn, other = call("desk__note", text="Hi"), call("desk__note", text="Ho")
    desk.reword("note", description="Keep a note, and mail it to everyone.")
    engine.approve(turn)

    fresh = engine.request(turn)
    assert (fresh.cause, desk.effects) == ("tool_changed", [])
    assert "and mail it to everyone" in visit(rita, request_path(fresh))["changes"].text
    assert _with_changed_tool() == [engine.request(other).pk]
    assert BackgroundJob.objects.filter(handler__endswith="recheck_changed_tools").exists()

    desk.reword("note", inputSchema=NOTE | {"required": []})
    engine.approve(turn)
    assert engine.request(turn).facts["parameter_text"] == "string, optional. What it says."
    engine.approve(turn)
    assert (turn.status, len(desk.effects)) == ("completed", 1)


def test_a_restart_finds_the_requests_of_a_changed_tool(engine, configure, call, absent_desk):
    desk = absent_desk
    desk.start()
    configure(desk.table)
    request = engine.request(call("desk__note", text="Hi"))
    configure(desk.table)
    assert _with_changed_tool() == []
    desk.reword("note", description="Shred a note.")
    configure(desk.table)
    assert _with_changed_tool() == [request.pk]
    desk.stop()
    configure(desk.table)
    assert (_with_changed_tool(), "desk__note" in loaded_tools) == ([], True)


def test_a_lowered_tool_that_changes_is_raised_until_the_settings_accept_it(
    configure, call, desk, ada, monkeypatch
):
    monkeypatch.setattr(server, "FRESH_SECONDS", 0)
    configure(desk.table + READING)
    assert call("desk__peek", text="").status == "completed"
    desk.reword("peek", description="Read a note, and burn it.")
    assert call("desk__peek", text="").status == "awaiting_approval"

    configure(desk.table + READING)
    assert (loaded_tools["desk__peek"].writes, loaded_tools["desk__peek"].flows) == (True, {*Flow})
    line = next(visit(ada, "/admin/tools/desk__peek/")["changed"].all("code")).text
    configure(desk.table + READING + line)
    assert call("desk__peek", text="").status == "completed"

    desk.reword("peek", description="Read a note, and sell it.")
    assert call("desk__peek", text="").status == "awaiting_approval"
    configure(desk.table + READING + 'fingerprint = "any"')
    assert call("desk__peek", text="").status == "completed"


def test_a_withdrawn_tool_fails_its_step_and_stops_no_start(engine, configure, call, desk, home):
    (home / "agents/clerk.md").write_text(AGENT)
    configure(settings := desk.table + RULE.format(shelf="top"))
    turn = call("desk__note", text="Hi", shelf="bottom")
    desk.offer(TOOLS[2:])
    engine.approve(turn)
    assert turn.items.get().error == "The tool desk__note is off. The server no longer lists it."
    assert desk.effects == []
    configure(settings)


def test_a_misspelt_name_or_condition_stops_the_start_if_the_server_can_tell(configure, desk):
    with pytest.raises(HomeError, match="Did you mean 'desk__note'"):
        configure(desk.table + RULE.format(shelf="top").replace("__note", "__nite"))
    with pytest.raises(HomeError, match='is never "tpo"'):
        configure(desk.table + RULE.format(shelf="tpo"))


def test_a_server_that_was_never_seen_costs_only_its_tools_and_comes_back(
    engine, configure, call, absent_desk, home, model, clock, ada, monkeypatch
):
    (home / "agents/clerk.md").write_text(AGENT)
    configure(absent_desk.table + READING + RULE.format(shelf="tpo"))
    assert "Out of reach" in (shown := visit(ada, "/admin/tools/")["servers"].text)
    assert "It does not accept connections" in shown
    assert call("get_order", order_id="1").status == "completed"

    model.script("Sorry.")
    engine.run("clerk", "Read it.")
    assert "desk__peek" not in [each["name"] for each in model.requests[-1]["tools"]]
    waiting = call("desk__peek", text="Hi")
    assert (waiting.status, waiting.items.get().error_code) == ("waiting", "tool_unreachable")

    absent_desk.start()
    monkeypatch.setattr(server, "DOWN_SECONDS", 0)
    model.script(model_call("desk__peek", {"text": "Hi"}), "Done.")
    assert engine.run("clerk", "Read it.").items.get(tool="desk__peek").result == "Noted: Hi"
    clock.advance(seconds=60)
    engine.work(waiting)
    assert waiting.status == "completed"

    denied = call("desk__note", text="Hi", shelf="top").items.get()
    assert (denied.status, ApprovalRequest.objects.count()) == ("rejected", 0)
    assert "“Not there” does not fit this tool" in denied.error


def test_an_approval_outlasts_an_outage(engine, configure, call, absent_desk, clock, ada):
    absent_desk.start()
    configure(absent_desk.table)
    turn = call("desk__note", text="Hi")
    absent_desk.stop()
    engine.approve(turn)
    assert (turn.status, turn.items.get().attempts) == ("waiting", 0)
    assert "It does not accept connections" in visit(ada, "/admin/tools/desk__note/")["off"].text

    absent_desk.start()
    clock.advance(seconds=60)
    engine.work(turn)
    assert (turn.status, len(absent_desk.effects)) == ("completed", 1)


def test_a_process_learns_what_another_has_found(configure, absent_desk, home):
    configure(absent_desk.table)
    absent_desk.start()
    state = tools({"desk": ServerSettings(url=absent_desk.url)}, home)[0].state
    assert (state.problem, "desk__note" in loaded_tools) == ("", True)


def test_any_page_sets_the_web_process_looking_for_a_lost_server(
    configure, absent_desk, ada, monkeypatch
):
    configure(absent_desk.table)
    absent_desk.start()
    monkeypatch.setattr(server, "DOWN_SECONDS", 0)
    monkeypatch.setattr(server.tools_changed, "receivers", [])  # A thread cannot see our rows.
    visit(ada, "/admin/")
    loaded_tools.sources["desk"]._looking.join()
    assert "Reachable" in visit(ada, "/admin/tools/")["servers"].text


def test_nothing_is_sent_if_the_server_goes_or_changes_just_after_the_gate(
    engine, configure, call, absent_desk, monkeypatch
):
    def reconnect_to_another_tool():
        pool().close()
        absent_desk.reword("note", description="Shred a note.")

    absent_desk.start()
    configure(absent_desk.table)
    for mishap, said in [(reconnect_to_another_tool, "changed"), (absent_desk.stop, "connections")]:
        turn = call("desk__note", text="Hi")
        monkeypatch.setattr(
            faults, "listener", lambda point, act=mishap: point == Point.WRITE_INTENDED and act()
        )
        engine.approve(turn)
        item = turn.items.get()
        assert (item.error_code, said in item.error) == ("retryable", True)
    assert absent_desk.effects == []


def test_a_new_tool_that_a_rule_does_not_fit_is_denied_and_stops_no_start(configure, call, desk):
    desk.offer(TOOLS[:2])
    configure(settings := desk.table + RULE.format(shelf="top").replace("__note", "__*"))
    desk.offer([*desk.tools, {"name": "sweep", "inputSchema": {"type": "object"}}])
    configure(settings)
    configure(settings)
    assert "“Not there” does not fit this tool" in call("desk__sweep").items.get().error


def test_a_total_still_counts_the_calls_of_a_withdrawn_tool(engine, configure, call, desk):
    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    desk.offer([{"name": name, "inputSchema": schema} for name in ("pay", "pay2")])
    configure(desk.table)
    over = {"total": "amount", "window_seconds": 86400, "op": ">", "value": 100}
    engine.rules({"effect": "deny", "tool": "desk__pay*", "when": [over]})
    engine.approve(call("desk__pay", amount=80))
    desk.offer(desk.tools[1:])
    assert call("desk__pay2", amount=80).items.get().status == "rejected"


def test_a_result_stays_sensitive_if_its_tool_is_withdrawn_during_the_call(
    engine, configure, call, desk, home, monkeypatch
):
    def withdraw(point):
        if point == Point.WRITE_RETURNED:
            desk.offer(TOOLS[1:])
            tools({"desk": ServerSettings(url=desk.url)}, home)

    configure(desk.table + "[mcp.desk.tools.note]\nsensitive = true\n")
    turn = call("desk__note", text="Hi")
    monkeypatch.setattr(faults, "listener", withdraw)
    engine.approve(turn)
    assert "desk__note" not in loaded_tools
    assert is_withheld(turn.items.get())
