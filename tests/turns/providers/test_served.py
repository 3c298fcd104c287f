"""Where each kind of server keeps a model's window."""

import asyncio

import pytest

from agentops.testing import Failure
from turns.providers import settings as provider_settings
from turns.providers.interface import ModelError
from turns.providers.served import as_served

pytestmark = pytest.mark.once


def listing(name, owner="", **more):
    return {"/v1/models": {"data": [{"id": name, "owned_by": owner, **more}]}}


OLLAMA = listing("small:latest", "library") | {
    "/api/ps": {"models": []},
    "/api/show": {"model_info": {"llama.context_length": 131072}},
}
SERVERS = [
    (listing("small", "vllm", max_model_len=8192), 8192, "models endpoint"),
    ({"/v1/models": [{"id": "small", "context_length": 4000}]}, 4000, "models endpoint"),
    (
        listing("file.gguf", "llamacpp", meta={"n_ctx_train": 8192})
        | {"/props": {"default_generation_settings": {"n_ctx": 2048}}},
        2048,
        "/props",
    ),
    (
        OLLAMA | {"/api/ps": {"models": [{"name": "small:latest", "context_length": 4096}]}},
        4096,
        "/api/ps",
    ),
    (OLLAMA | {"/api/show": {"parameters": "top_k 4\nnum_ctx    16384"}}, 16384, "/api/show"),
    (OLLAMA, None, "Load the model"),
    (listing("smal") | {"/props": Failure(500)}, None, "Did you mean 'smal'?"),
    ({"/v1/models": Failure(404)}, None, "check its base_url"),
]


def test_the_window_is_the_one_that_is_served(provider, model):
    with asyncio.Runner() as loop:
        for model.pages, window, words in SERVERS:
            served = loop.run(as_served("test/small"))
            assert served.window == window
            assert words in served.source + served.caution
        model.pages = listing("other", "library")
        with pytest.raises(ModelError, match="does not list 'small'"):
            loop.run(as_served("test/small"))


def test_an_official_endpoint_is_asked_for_the_model_alone(
    provider, model, api, settings, monkeypatch
):
    monkeypatch.setitem(provider_settings.OFFICIAL_URLS, api, settings.PROVIDERS["test"].base_url)
    page = {"max_input_tokens": 500_000, "max_tokens": 8000, "retires_at": "2031-02-03T00:00:00Z"}
    model.pages = {"/v1/models/small": page, "/v1/models/old": {"lifecycle": "retired"}}
    served = asyncio.run(as_served("test/small"))
    assert (served.window, served.most_output_tokens, len(model.headers)) == (500_000, 8000, 1)
    assert "2031-02-03" in served.caution
    for name in ("old", "unheard-of"):
        with pytest.raises(ModelError) as raised:
            asyncio.run(as_served(f"test/{name}"))
        assert raised.value.code == "unknown_model"
