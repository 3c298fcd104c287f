import asyncio
import os

import pytest

from turns.providers.adapters import complete
from turns.providers.interface import ModelError, ModelRequest
from turns.providers.settings import OFFICIAL_URLS, ProviderSettings

HELLO = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]


def provider_at(model, api, **more):
    url = model.openai_url if api == "openai" else model.url
    return ProviderSettings(api=api, base_url=url, **more)


class Asker:
    """Calls the provider `test` through its real SDK, with no engine and no database."""

    def __init__(self, loop):
        self.loop, self.pieces = loop, []

    def __call__(self, model="test/small", **parts):
        request = ModelRequest(model, **{"system": "Help.", "tools": [], "messages": HELLO} | parts)
        return self.loop.run(complete(request, self.pieces.append))

    def failure(self, *arguments, **parts):
        with pytest.raises(ModelError) as raised:
            self(*arguments, **parts)
        return raised.value


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=list(OFFICIAL_URLS))
def api(request):
    return request.param


@pytest.fixture
def provider(api, model, settings, monkeypatch):
    """The scripted model, as the provider `test` and as the default."""
    settings.PROVIDERS |= {"test": provider_at(model, api, api_key_env="TEST_KEY")}
    settings.DEFAULT_MODEL = "test/small"
    monkeypatch.setenv("TEST_KEY", model.api_key)


@pytest.fixture
def ask(provider):
    with asyncio.Runner() as loop:
        yield Asker(loop)
