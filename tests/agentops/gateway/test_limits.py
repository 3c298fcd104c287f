"""What a caller cannot reach, shed or see."""

import re
import tomllib
from pathlib import Path

import pytest
from django.contrib.auth.models import Group
from pydantic import SecretStr

from agentops.gateway import declaring
from agentops.gateway.exchange import Caller, begin
from agentops.home.config import Config
from agentops.home.errors import HomeError
from agentops.sdk import Run, tool
from approvals.models import ApprovalRequest
from approvals.people.accounts import set_groups, set_roles
from tests.agentops.gateway.conftest import SERVED
from tools.base.errors import Forbidden, Invalid, NotFound, Refused
from tools.base.faults import Point
from tools.declaration.registry import loaded_tools
from turns.actions.approve import approve
from turns.actions.submit import submit
from turns.gateway.playbook import CheckedCall
from turns.models import AgentPlanItem, AgentTurn, SessionContext
from turns.planners.playbook.declaration import loaded_playbooks

READS_ONLY = SERVED.replace("*", "get_*")


def test_a_caller_cannot_approve_its_own_call_or_follow_anothers(gateway, engine, sam, sue):
    set_roles(sam, ["staff", "reviewer"])
    request = gateway.request(waiting := gateway.refund())
    with pytest.raises(Refused):
        approve(request.pk, reviewer=sam, seen_hash=request.action_hash)

    not_a_call = str(engine.run("refund", order_id="7", amount=1, by=sue).pk)
    for name in ("agentops_status", "agentops_repeat", "agentops_cancel"):
        for handle in (waiting["handle"], not_a_call, "nonsense"):
            with pytest.raises(NotFound, match="no call with that handle"):
                gateway.ask(name, handle=handle, by=sue)


def test_only_listed_tools_are_reached_and_only_through_mcp(gateway, engine, configure, outside):
    for name in ("task", "ask", "plan", "read_artifact"):
        with pytest.raises(NotFound, match="No tool named"):
            gateway.ask(name)
    configure(READS_ONLY)
    with pytest.raises(NotFound, match="No tool named 'send_mail'"):
        gateway.ask("send_mail", to="kim", body="Hi")
    call = {"tool": "send_mail", "arguments": {"to": "kim", "body": "Hi"}}
    with pytest.raises(Invalid, match="only from MCP clients"):
        engine.submit("gateway", **call)

    def delegate(run: Run) -> str:
        return run.task(loaded_playbooks["gateway"], input=call)

    assert "only from MCP clients" in engine.play(delegate).error
    assert not AgentPlanItem.objects.exists()


def test_the_playbook_holds_to_list_and_labels_however_it_is_started(engine, configure, sam):
    configure(READS_ONLY)

    def run(tool, **arguments):
        input = CheckedCall(tool=tool, arguments=arguments)
        turn = submit("gateway", session_key=tool, requester=sam, input=input).turn
        engine.work(turn)
        return turn

    assert run("send_mail", to="kim", body="Hi").error_code == "tool_not_permitted"
    labels = run("get_order", order_id="7").session.labels.values_list("label", flat=True)
    assert set(labels) == {"private", "untrusted"}


def test_a_waiting_call_does_not_run_once_its_tool_is_off_the_list(gateway, configure, outside):
    waiting = gateway.refund()
    configure(READS_ONLY)
    gateway.approve(waiting)
    told = gateway.status(waiting)
    assert (told["status"], outside.refunds) == ("failed", [])
    assert told["reason"] == "The gateway does not serve 'refund_order'."


def test_nor_is_an_unknown_write_sent_again(gateway, engine, configure, sam):
    calls = []
    pay = tool(name="pay", idempotent=True)(lambda: calls.append(1))
    engine.install(pay)
    engine.rules({"effect": "allow", "tool": "pay"})
    exchange = begin(Caller(sam, ""), "pay", {})
    engine.crash(Point.WRITE_RETURNED)
    configure(READS_ONLY)
    engine.install(pay)
    engine.work()
    assert (exchange.answer().status, calls) == ("outcome_unknown", [1])


def test_labels_come_from_the_settings_and_from_earlier_calls(gateway, engine, configure, sue):
    def install():
        for flow in ("private", "untrusted", "external"):
            engine.install(tool(name=flow, mode="safe_readonly", flows=[flow])(lambda: "Text"))

    configure(f"{SERVED}labels = []")
    install()
    for name in ("external", "private", "external", "untrusted"):
        assert gateway.ask(name)["status"] == "done"
    assert gateway.ask("external")["status"] == "awaiting_approval"
    assert gateway.ask("external", by=sue)["status"] == "done"

    configure(SERVED)
    install()
    assert gateway.ask("external", by=sue)["status"] == "awaiting_approval"


def test_a_team_keeps_others_out(gateway, configure, sam):
    configure(f'{SERVED}team = "support"')
    with pytest.raises(Forbidden, match="gateway's team"):
        gateway.refund()
    set_groups(sam, ["support"])
    gateway.refund()
    assert ApprovalRequest.objects.get().team == Group.objects.get(name="support")


def test_a_secret_is_stored_sealed_and_can_go_from_call_to_call(gateway, engine):
    received = []

    @tool(summary="Log in with {password}")
    def log_in(password: SecretStr) -> str:
        received.append(password.get_secret_value())
        return f"Welcome, {password.get_secret_value()}"

    @tool(mode="safe_readonly")
    def issue() -> SecretStr:
        return SecretStr("minted-key")

    engine.install(log_in, issue)
    gateway.approve(gateway.ask("log_in", password="hunter2-secret"))
    told = gateway.ask("log_in", password="hunter2-secret")
    assert told["result"].startswith("Welcome, sealed:")
    gateway.approve(gateway.ask("log_in", password=gateway.ask("issue")["result"]))

    assert received == ["hunter2-secret", "minted-key"]
    tables = (AgentTurn, AgentPlanItem, ApprovalRequest, SessionContext)
    stored = str([told, *(list(table.objects.values()) for table in tables)])
    assert not any(secret in stored for secret in received)


def test_a_fault_in_the_table_stops_the_start(configure, home, monkeypatch):
    faults = {
        "tools = []": "gateway.tools",
        'tools = ["get_ordr"]': "Did you mean 'get_order'",
        'tools = ["task"]': "only inside the console's agents",
        'tools = ["*"]\nlabels = ["external"]': "gateway.labels",
        'tools = ["*"]\nteam = "a\\nb"': "team of gateway",
    }
    for table, message in faults.items():
        with pytest.raises(HomeError, match=message):
            configure(f"[gateway]\n{table}")
    (home / "agents" / "gateway.md").write_text("Help.")
    with pytest.raises(HomeError, match="also declares an agent named gateway"):
        configure(SERVED)

    later = Config.model_validate({"gateway": {"tools": ["time__now", "time__*"]}}).gateway
    assert declaring.declared_gateway(later, loaded_tools, ["time"]).name == "gateway"
    monkeypatch.setattr("tools.base.errors.find_spec", lambda name: None)
    with pytest.raises(HomeError, match=r"agentops-console\[mcp\]"):
        configure(SERVED)


def test_the_settings_on_its_page_can_be_pasted(configure):
    page = (Path(__file__).parents[3] / "docs" / "gateway.md").read_text()
    blocks = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert Config.model_validate(tomllib.loads(blocks[0])).gateway
    configure("\n".join(blocks))
