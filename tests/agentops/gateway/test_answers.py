import hashlib
from dataclasses import replace
from unittest.mock import Mock

import pytest

from agentops.gateway.listing import listed_tools
from agentops.sdk import File, ToolContext, tool
from tools.base.errors import Conflict, Invalid, NotFound
from tools.declaration.registry import loaded_tools
from tools.declaration.sources import SourceState
from turns.audit.blanks import leftovers
from turns.models import AgentTurn
from turns.retention.erasing import erase_session


def test_each_way_of_not_happening_has_its_word_and_reason(gateway, engine, clock, outside):
    engine.rules({"effect": "deny", "agent": "gateway", "tool": "send_mail"})
    denied, failed = (
        gateway.ask("send_mail", to="k", body=""),
        gateway.ask("get_order", order_id="missing"),
    )
    assert (denied["status"], denied["reason"]) == ("denied", "The rule “Rule 1” denies this.")
    assert (failed["status"], failed["reason"]) == ("failed", "There is no such order.")

    cancelled = gateway.ask("agentops_cancel", handle=gateway.refund("1")["handle"])
    assert cancelled["status"] == "cancelled"
    gateway.refund("2")
    clock.advance(days=4)
    assert gateway.refund("2")["status"] == "expired"
    assert gateway.ask("agentops_cancel", handle=failed["handle"])["status"] == "failed"
    assert outside.refunds == []


def test_bad_arguments_start_nothing(gateway):
    with pytest.raises(Invalid, match="Did you mean 'amount'"):
        gateway.ask("refund_order", order_id="7", amont="25")
    assert not AgentTurn.objects.exists()


def test_its_turn_reads_as_a_sentence(gateway):
    gateway.approve(answer := gateway.refund())
    turn = gateway.turn(answer)
    assert turn.message == "Refund 25 on order 7 (An outside agent asks for this, through MCP.)"
    assert (turn.outcome, turn.output_text) == ("done", "Refund 25 on order 7")
    assert "repeats this on purpose" in gateway.turn(gateway.repeat(answer)).message


def test_a_large_result_comes_in_pages(gateway, engine):
    whole = "".join(f"Line {number} é\n" for number in range(8000))
    engine.install(tool(name="dump", mode="safe_readonly")(lambda: whole))
    pages = [gateway.ask("dump")]
    while "next_offset" in pages[-1]:
        pages.append(gateway.status(pages[0], offset=pages[-1]["next_offset"]))
    assert len(pages) > 2
    assert "".join(each["page"] for each in pages) == whole
    with pytest.raises(Invalid, match="lower offset"):
        gateway.status(pages[0], offset=len(whole))


def test_a_sensitive_result_is_withheld(gateway, engine):
    engine.install(tool(name="pay_slip", mode="safe_readonly", sensitive=True)(lambda: "Salary"))
    answer = gateway.ask("pay_slip")
    assert (answer["status"], answer["withheld"]) == ("done", True)
    assert "Salary" not in f"{answer} {gateway.status(answer)} {gateway.turn(answer).output_text}"


@pytest.mark.usefixtures("transactional_db")
def test_a_file_made_by_one_call_can_be_given_to_the_next(gateway, engine, sue):
    @tool(mode="safe_readonly")
    def draw(ctx: ToolContext) -> File:
        return ctx.attach("plan.txt", b"Plan")

    @tool(mode="safe_readonly")
    def show(file: File) -> str:
        return file.read().decode()

    engine.install(draw, show)
    [made] = (answer := gateway.ask("draw"))["files"]
    assert made["file"]["sha256"] == hashlib.sha256(b"Plan").hexdigest()
    assert (
        made["url"] == f"http://console/api/v1/artifacts/{gateway.turn(answer).artifacts.get().pk}"
    )
    shown = gateway.ask("show", file=made["file"])
    assert (shown["result"], "files" in shown) == ("Plan", False)
    with pytest.raises(Invalid, match="is not here"):
        gateway.ask("show", file=made["file"], by=sue)


def test_the_listing_is_honest_and_follows_what_is_loaded(gateway, engine):
    def listed():
        return {each.name: each for each in listed_tools()}

    own = ["agentops_status", "agentops_repeat", "agentops_cancel"]
    assert list(listed()) == ["get_order", "refund_order", "send_mail", *own]
    read, write = listed()["get_order"], listed()["refund_order"]
    assert write.input_schema == loaded_tools["refund_order"].parameters.schema
    assert "cannot be undone" in write.description
    hints = [(t.annotations.read_only_hint, t.annotations.destructive_hint) for t in (read, write)]
    assert hints == [(True, False), (False, True)]

    get = tool(name="web__get", flows=["external"])(lambda: None)
    state = SourceState("web", "http", "", None, {get.name: get}, {}, frozenset(), {}, {})
    loaded_tools.sources["web"] = source = Mock(state=state)
    assert listed()["web__get"].annotations.open_world_hint
    source.state = replace(state, problem="It is down.")
    assert "web__get" not in listed()
    source.state = replace(state, tools={})
    with pytest.raises(NotFound, match="is served now"):
        gateway.ask("web__get")
    assert "web__get" not in listed()


def test_erasing_a_call_forgets_it_and_no_other(gateway, engine, ada):
    gateway.approve(erased := gateway.refund("1"))
    kept = gateway.refund("2")
    erase_session(gateway.turn(erased).session_id, actor=ada, reason="Asked for.")
    assert list(leftovers(gateway.turn(erased))) == []
    with pytest.raises(Conflict, match="erased"):
        gateway.status(erased)
    assert gateway.refund("2")["handle"] == kept["handle"]
    assert not gateway.refund("1")["asked_before"]
