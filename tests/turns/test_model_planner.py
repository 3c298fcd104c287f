from decimal import Decimal
from typing import get_args

import pytest
from anthropic.types import StopReason

from agentops.home.loading import load_home
from agentops.testing import Failure, Reply, call, text, thinking
from turns.actions.edit import edit
from turns.actions.retry import retry
from turns.providers.settings import ModelSettings, Prices, ProviderSettings

pytestmark = pytest.mark.once

REFUND = {"order_id": "1042", "amount": "100"}
HIDDEN = {"type": "redacted_thinking", "data": "opaque"}


def test_the_request_holds_the_prompt_and_only_the_agents_tools(engine, model):
    model.script("Hello.")
    engine.run("support", "Hi")
    [request] = model.requests
    assert (request["system"], request["stream"]) == ("You work at the support desk.", True)
    assert [each["name"] for each in request["tools"]] == ["get_order", "refund_order"]
    assert request["cache_control"] == {"type": "ephemeral"}


def test_an_agent_cannot_call_another_agents_tool(engine, model, outside):
    model.script(call("send_mail", {"to": "kim", "body": "Hi"}), "Sorry.")
    turn = engine.run("support", "Mail Kim")
    assert "no tool named 'send_mail'" in model.results()[0]["content"]
    assert (turn.links.count(), outside.entries("mails")) == (0, [])


def test_a_tool_taken_from_the_agent_after_its_approval_does_not_run(engine, model, home, outside):
    model.script(call("refund_order", REFUND), "Sorry.")
    turn = engine.run("support", "Refund it")
    (home / "agents/support.md").write_text("---\ntools: [get_order]\n---\nOnly look.")
    load_home()
    engine.approve(turn)
    assert (turn.items.get(ordinal=2).error_code, outside.refunds) == ("tool_not_permitted", [])


def test_a_later_turn_sees_the_whole_conversation_unchanged(engine, model):
    model.script(call("get_order", {"order_id": "1"}), "It is Kim's.", "You asked about 1.")
    engine.run("support", "Whose is 1?", session="chat")
    engine.run("support", "What did I ask?", session="chat")
    earlier, later = (each["messages"] for each in model.requests[1:])
    assert later[:3] == earlier
    assert [each["content"][0]["text"] for each in later[3:]] == ["It is Kim's.", "What did I ask?"]


def test_thinking_goes_back_unchanged_after_a_pause_and_an_edit(engine, model, rita, ravi):
    blocks = [thinking("Kim is owed é.", "sig=="), HIDDEN, call("refund_order", REFUND, id="c1")]
    model.script(blocks, "Done.")
    turn = engine.run("support", "Refund it")
    load_home()
    request = engine.request(turn)
    arguments = {**REFUND, "amount": "40"}
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=arguments)
    engine.approve(turn, by=ravi)

    sent_back = model.requests[1]["messages"][1]["content"]
    assert sent_back == [blocks[0], HIDDEN, {**blocks[2], "input": REFUND}]


def test_thinking_is_dropped_once_the_prompt_before_it_changes(engine, model, home):
    model.script([thinking("Hmm."), text("Hello.")], "Again.")
    engine.run("support", "Hi", session="chat")
    (home / "agents/support.md").write_text("A new prompt.")
    load_home()
    engine.run("support", "Hi again", session="chat")
    assert model.requests[1]["messages"][1]["content"] == [text("Hello.")]


ENDINGS = {
    "end_turn": ("completed", ""),
    "stop_sequence": ("completed", ""),
    "tool_use": ("awaiting_approval", ""),
    "pause_turn": ("completed", ""),
    "max_tokens": ("failed", "output_limit"),
    "refusal": ("failed", "refusal"),
    "model_context_window_exceeded": ("failed", "context_full"),
    "schema_enforcement_failed": ("waiting", ""),
    "something_new": ("failed", "unknown_stop"),
}


@pytest.mark.parametrize("reason", [*get_args(StopReason), "something_new"])
def test_every_stop_reason_is_handled_and_only_one_leads_to_a_call(engine, model, reason):
    model.script(Reply([text("So"), call("refund_order", REFUND)], stop_reason=reason), "Finished.")
    turn = engine.run("support", "Refund it")
    assert (turn.status, turn.error_code) == ENDINGS[reason]
    assert turn.items.filter(kind="tool").exists() == (reason == "tool_use")
    assert len(model.requests) == (2 if reason == "pause_turn" else 1)


@pytest.mark.parametrize(
    "answer",
    [
        Failure(529),
        Failure(500, "api_error"),
        Failure(429, "rate_limit_error"),
        Reply([text("Half a")], breaks_after=3, error=Failure()),
        Reply([text("Half a")], breaks_after=3),
    ],
)
def test_a_passing_fault_is_retried_by_a_timer(engine, model, clock, answer):
    model.script(answer, "Whole.")
    turn = engine.run("support", "Hi")
    assert (turn.status, turn.lease_owner, len(model.requests)) == ("waiting", "", 1)
    clock.advance(seconds=5)
    engine.work(turn)
    assert (turn.output_text, turn.items.get().attempts) == ("Whole.", 2)


def test_retry_after_is_obeyed(engine, model, clock):
    model.script(Failure(429, "rate_limit_error", headers={"retry-after": "600"}), "Hello.")
    turn = engine.run("support", "Hi")
    for minutes, status in [(9, "waiting"), (2, "completed")]:
        clock.advance(minutes=minutes)
        engine.work(turn)
        assert turn.status == status


SPEND_CAP = Failure(429, "rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        (SPEND_CAP, "spend_cap"),
        (Failure(401, "authentication_error"), "bad_key"),
        (Failure(404, "not_found_error"), "unknown_model"),
        (Failure(400, "invalid_request_error", "prompt is too long"), "context_full"),
    ],
)
def test_a_lasting_fault_fails_at_once_and_can_be_retried(engine, model, olga, failure, code):
    model.script(failure, "Hello.")
    turn = engine.run("support", "Hi")
    assert (turn.status, turn.error_code, len(model.requests)) == ("failed", code, 1)
    retry(turn.pk, actor=olga)
    engine.work(turn)
    assert turn.output_text == "Hello."


def test_a_missing_key_says_what_to_set(engine, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "Set ANTHROPIC_API_KEY" in engine.run("support", "Hi").error
    assert model.requests == []


def test_a_key_file_is_read_at_each_request(engine, model, settings, home):
    settings.PROVIDERS = {"anthropic": ProviderSettings(base_url=model.url, api_key_file="key")}
    model.otherwise = lambda request: "Hello."
    for model.api_key in ("first", "second"):
        (home / "key").write_text(f"\ufeff{model.api_key}\r\n")
        assert engine.run("support", "Hi").status == "completed"


def test_tokens_and_cost_add_up_over_the_turn(engine, model, settings):
    prices = Prices(input=3, output=15, cache_read=Decimal("0.3"))
    settings.MODELS = {settings.DEFAULT_MODEL: ModelSettings(prices=prices)}
    model.script(
        Reply([call("get_order", {"order_id": "1"})], input_tokens=1000, output_tokens=100),
        Reply([text("Kim")], input_tokens=200, cached_tokens=1000, output_tokens=10),
    )
    turn = engine.run("support", "Whose?")
    assert (turn.input_tokens, turn.output_tokens, turn.cost) == (2200, 110, Decimal("0.00555"))


@pytest.mark.parametrize(("name", "is_priced"), [("claude-haiku-4-5", True), ("homemade", False)])
def test_an_unknown_price_is_never_zero(engine, model, home, name, is_priced):
    (home / "agents/support.md").write_text(f"---\nmodel: anthropic/{name}\n---\nHelp.")
    load_home()
    model.script("Hello.")
    cost = engine.run("support", "Hi").cost
    assert cost > 0 if is_priced else cost is None


@pytest.mark.parametrize("reply", [[], [text(" ")], [text("a\x00b\ud800")], [thinking("Only.")]])
def test_an_empty_or_unstorable_reply_does_not_spoil_the_session(engine, model, reply):
    model.script(Reply(reply), "Fine.")
    assert engine.run("support", "Hi", session="chat").status == "completed"
    assert engine.run("support", "Hi again", session="chat").output_text == "Fine."
