import re
import shutil
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from agentops.home.config import Config
from agentops.home.configured import configured_tools
from tests.tools.toolkits.http.conftest import SHOP
from tools.base.errors import DeclarationError

pytestmark = pytest.mark.once

PAGE = Path(__file__).parents[4] / "docs" / "http.md"
REFUND = 'openapi = "shop.yaml"\noperations = ["refundOrder"]\n[tools.refundOrder]\n'


def test_the_settings_in_the_manual_make_their_tools(tmp_path):
    shutil.copy(SHOP, tmp_path)
    blocks = re.findall(r"```toml\n(.*?)```", PAGE.read_text(), re.DOTALL)
    made = configured_tools(Config.model_validate(tomllib.loads("\n".join(blocks))), tmp_path)
    assert set(made) == {
        *("crm__get", "crm__send", "fetch_page"),
        *("shop__getOrder", "shop__listOrders", "shop__refundOrder"),
    }
    assert made["shop__refundOrder"].reconcile_hook


def test_a_fault_in_the_settings_says_what_to_do(shop):
    for text, fault in [
        ('base_url = "http://127.0.0.1/?key=1"', r"Leave out the \?"),
        ('token = "inline"', "Extra inputs"),
        ('token_env = "A"\ntoken_file = "a"', "exactly one"),
        ('username = "ann"', "exactly one"),
        ('headers = {Authorization = "Bearer x"}', "Use token_env"),
        ('headers = {Host = "x"}', "set for each request"),
        ('ca_file = "shop.yaml"', "no PEM certificate"),
        ('operations = ["getOrder"]', "Set openapi"),
        ('openapi = "shop.yaml"\nmethods = ["POST"]', "leave out methods"),
        ('openapi = "shop.yaml"', "List the operations.*listOrders, exportOrders"),
        ('openapi = "gone.yaml"', "gone.yaml cannot be read"),
        ('openapi = "shop.yaml"\noperations = ["getorder"]', "Did you mean 'getOrder'"),
        ("[tools.send]", "tools.send names no tool"),
        ('methods = ["POST"]\n[tools.send]\nmode = "safe_readonly"', "cannot be safe_readonly"),
        ('[tools.get]\nfacts = "a"', "need openapi"),
        (REFUND + f'name = "{"a" * 60}"', "another `name`"),
        (REFUND + 'facts = "refundOrder"', "must be a GET"),
        (REFUND + 'facts = "getRefund"', "the write has no argument 'key'"),
        (REFUND + 'facts = {operation = "getOrder", arguments = {id = "1"}}', "takes no 'id'"),
        (REFUND + 'reconcile = {operation = "getOrder"}', "must hold {idempotency_key}"),
    ]:
        with pytest.raises((DeclarationError, ValidationError), match=fault):
            shop(text)
