"""Both adapters under the real engine."""

from pydantic import BaseModel

from agentops.sdk import Run
from agentops.testing import Failure, Reply, call, text, thinking
from tests.support.talking import set_window
from tests.turns.providers.conftest import provider_at
from turns.context.sent import as_sent
from turns.models import SentPrompt


class Count(BaseModel):
    n: int


def test_a_session_changes_provider_both_ways_with_calls_and_thinking(
    engine, model, settings, monkeypatch
):
    settings.PROVIDERS["local"] = provider_at(model, "openai")
    monkeypatch.setenv("LOCAL_API_KEY", model.api_key)
    for at, name in enumerate(["anthropic/big", "local/small", "anthropic/big", "local/small"]):
        settings.DEFAULT_MODEL = name
        engine.publish_agent("clerk", tools=["get_order"])
        lookups = [call("get_order", {"order_id": f"{at}{each}"}, id="") for each in "ab"]
        model.script([thinking(f"Thought {at}"), *lookups], [thinking("So."), text(f"Done {at}")])
        turn = engine.run("clerk", f"Look up {at}", session="chat")
        assert (turn.status, turn.output_text) == ("completed", f"Done {at}"), turn.error
        assert len(model.results()) == 2 * (at + 1)
        assert [f"Thought {n}" in str(model.requests[-1]) for n in (at - 1, at)] == [False, True]
        assert turn.items.last().result["answered_by"] == name.partition("/")[2]
    assert [as_sent(row).body for row in SentPrompt.objects.order_by("pk")] == model.requests


def test_a_provider_that_changes_its_api_is_sent_no_unsigned_thinking(engine, model, settings):
    model.script([thinking("Mine."), text("One.")], "Two.")
    for api in ("openai", "anthropic"):
        settings.PROVIDERS = {"anthropic": provider_at(model, api)}
        assert engine.run("support", "Hi", session="chat").status == "completed"
    assert model.requests[1]["messages"][1]["content"] == [text("One.")]


def test_a_refused_schema_is_asked_for_again_in_words(provider, engine, model):
    def count(run: Run) -> int:
        return run.prompt("How many?", schema=Count).n

    model.script(Failure(400, "invalid_request_error", "Unknown field."), 'Well, {"n": 3}.')
    assert engine.play(count).output_text == "3"
    formats = [{"output_config", "response_format"} & each.keys() for each in model.requests]
    assert list(map(bool, formats)) == [True, False]


def test_too_long_is_answered_by_a_compaction(provider, engine, model, settings):
    set_window(settings, 100_000, keep=0)
    too_long = Failure(400, "exceed_context_size_error", "Try increasing it.")
    model.script(Reply([text("word " * 500)]), too_long, "They talked.", "Fits.")
    engine.run("support", "Talk", session="chat")
    turn = engine.run("support", "More", session="chat")
    assert [each.kind for each in turn.items.all()] == ["model", "compaction", "model"]
    assert turn.output_text == "Fits."
