import subprocess
import sys

import pytest

from agentops.home.config import read_config
from agentops.home.errors import HomeError
from turns.providers.access import why_unavailable
from turns.providers.prices import is_priced
from turns.providers.settings import ProviderSettings

pytestmark = pytest.mark.once

TYPO = 'default_model = "anthropic/claude-sonet-5-5"\n'


@pytest.fixture
def read(tmp_path):
    def written(toml):
        (tmp_path / "agentops.toml").write_text(toml)
        return read_config(tmp_path)

    return written


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        (TYPO, "Did you mean 'anthropic/claude-sonnet-5-5'?"),
        (TYPO, 'add the table [models."anthropic/claude-sonet-5-5"]'),
        ('default_model = "openai/gtp-4o"\n[providers.openai]', "Did you mean 'openai/gpt-4o'?"),
        ('default_model = "antropic/x"', "no [providers.antropic]. Did you mean 'anthropic'?"),
        ('default_model = "gpt-4o"', "as provider/model"),
        ('[providers.groq]\napi = "openai"', "Set base_url in [providers.groq]"),
        ('[providers.a]\nbase_url = "http://x/v1/chat/completions"', "Leave out /chat/completions"),
        ('[providers.a]\nbase_url = "http://x:port"', "providers.a.base_url"),
        ('[providers.anthropic]\nneeds_key = false\napi_key_env = "A"', "no key is sent"),
    ],
)
def test_a_model_that_cannot_be_asked_stops_the_start(read, toml, words):
    with pytest.raises(HomeError) as raised:
        read(toml)
    assert words in str(raised.value)


def test_any_name_will_do_once_it_is_declared_or_served_elsewhere(read, monkeypatch):
    read(TYPO + '[models."anthropic/claude-sonet-5-5"]')
    read(TYPO + '[providers.anthropic]\nbase_url = "http://127.0.0.1:1"')
    read('default_model = "anthropic/claude-haiku-4-5-20251001"')
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    read(TYPO)


def test_a_hosted_provider_needs_a_key_and_is_priced_by_its_address(settings):
    hosted = {"api": "openai", "base_url": "https://api.openai.com/v1"}
    settings.PROVIDERS = {
        "work": ProviderSettings(**hosted),
        "open": ProviderSettings(**hosted, needs_key=False),
        "home": ProviderSettings(api="openai", base_url="http://127.0.0.1:1/v1"),
    }
    assert [bool(why_unavailable(f"{each}/m")) for each in settings.PROVIDERS] == [1, 0, 0]
    assert (is_priced("work/gpt-4o"), is_priced("home/gpt-4o")) == (True, False)


@pytest.mark.slow
def test_the_default_settings_and_a_shown_request_load_no_sdk_and_no_price_list():
    code = (
        "import sys, agentops.home.config as c, turns.providers.openai_body; c.Config();"
        "import turns.providers.anthropic_body, turns.providers.prices;"
        "print({'anthropic', 'openai', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
