"""Real turns against a llama.cpp server, over both its APIs. See docs/models.md."""

import asyncio
import io
import json
import os
from contextlib import suppress
from typing import Literal

import pytest
from django.core.management import call_command
from pydantic import BaseModel

from agentops.sdk import Run
from turns.actions.publish import AgentFile, Definition, publish
from turns.providers.adapters import complete
from turns.providers.interface import ModelError, ModelRequest
from turns.providers.settings import ModelSettings, ProviderSettings

URL = os.environ.get("REAL_MODEL_URL", "").rstrip("/")
WINDOW = 1024
"""What the server must have been started with."""
APIS = ["openai", "anthropic"]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not URL, reason="REAL_MODEL_URL names no llama.cpp server"),
]


class Capital(BaseModel):
    city: Literal["Paris", "Rome", "Oslo"]
    is_in_europe: bool


@pytest.fixture(autouse=True)
def _providers(settings):
    settings.PROVIDERS = {
        "via-openai": ProviderSettings(api="openai", base_url=f"{URL}/v1"),
        "via-anthropic": ProviderSettings(api="anthropic", base_url=URL),
    }
    chosen = ModelSettings(max_output_tokens=100, prices={"input": 1, "output": 2})
    settings.MODELS = {f"via-{api}/smol": chosen for api in APIS}
    settings.DEFAULT_MODEL = "via-openai/smol"


def say(engine, api, message):
    definition = Definition("model", prompt="Answer in one sentence.", model=f"via-{api}/smol")
    publish(AgentFile("guide", "agents/guide.md", definition))
    turn = engine.run("guide", message, session="chat")
    assert turn.status == "completed", turn.error
    return turn


@pytest.mark.parametrize("api", APIS)
def test_text_comes_in_pieces_with_its_usage_and_stops_at_its_limit(api):
    question = {"type": "text", "text": "What is the capital of France?"}
    asked, pieces = (
        (f"via-{api}/smol", "Be brief.", [], [{"role": "user", "content": [question]}]),
        [],
    )
    reply = asyncio.run(complete(ModelRequest(*asked, max_output_tokens=100), pieces.append))
    assert reply.blocks == [{"type": "text", "text": "".join(pieces)}]
    assert "Paris" in "".join(pieces)
    assert 1 < len(pieces) <= reply.usage.output_tokens
    assert (reply.model, reply.usage.is_estimated) == ("smol", False)

    with pytest.raises(ModelError) as raised:
        asyncio.run(complete(ModelRequest(*asked, max_output_tokens=2), pieces.append))
    assert raised.value.code == "output_limit"
    assert 0 < raised.value.usage.cache_read_tokens <= reply.usage.input_tokens


def test_a_session_changes_provider_and_back(engine):
    turns = [
        say(engine, "openai", "What is the capital of France?"),
        say(engine, "anthropic", "Which river runs through that city?"),
        say(engine, "openai", "Which city did I ask about?"),
    ]
    assert "Paris" in turns[-1].output_text
    assert turns[0].input_tokens < turns[1].input_tokens < turns[2].input_tokens
    assert all(each.cost > 0 for each in turns)


def test_the_servers_grammar_gives_a_valid_object_at_once(engine):
    def capital(run: Run) -> str:
        return run.prompt("What is the capital of France?", schema=Capital).city

    turn = engine.play(capital)
    assert (turn.output_text, turn.items.filter(kind="model").count()) == ("Paris", 1), turn.error


def test_a_schema_that_the_server_ignores_is_repaired_twice_and_then_fails(engine, settings):
    """llama.cpp's Messages API has no output_config, and this model cannot write JSON unaided."""
    settings.DEFAULT_MODEL = "via-anthropic/smol"

    def capital(run: Run) -> str:
        return run.prompt("What is the capital of France?", schema=Capital).city

    turn = engine.play(capital)
    assert (turn.error_code, turn.items.filter(kind="model").count()) == ("invalid_output", 3)


@pytest.mark.parametrize("api", APIS)
def test_a_real_too_long_is_followed_by_a_compaction(engine, api):
    """The settings assume a far larger window, so only the server can say that it is full."""
    for letter, count in [("a", 450), ("b", 600)]:
        turn = say(engine, api, f"Notes:{f' {letter}' * count}\nWhat is the capital of France?")
    refused, summary, answer = turn.items.all()
    assert (refused.error_code, "exceeds the available" in refused.error) == ("context_full", True)
    assert (summary.kind, summary.status) == ("compaction", "committed")
    assert answer.input_tokens < WINDOW


def test_the_doctor_finds_the_window_that_is_served(engine):
    with suppress(SystemExit):
        call_command("doctor", "--json", stdout=(printed := io.StringIO()))
    found = [each for each in json.loads(printed.getvalue())["findings"] if each["toml"]]
    assert {each["data"]["model"]: each["data"]["real_window_tokens"] for each in found} == {
        f"via-{api}/smol": WINDOW for api in APIS
    }
    assert {each["status"] for each in found} == {"fault"}
