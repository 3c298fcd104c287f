import shutil
import tomllib
from pathlib import Path

import pytest

from tests.tools.toolkits.http.server import Server
from tools.toolkits.http.settings import ServiceSettings
from tools.toolkits.http.toolkit import tools

SHOP = Path(__file__).with_name("shop.yaml")


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def shop(server, tmp_path):
    """`shop(text)` gives the tools of a service with these settings, by their short names."""
    shutil.copy(SHOP, tmp_path)

    def make(text="", **keys):
        table = {"base_url": f"{server.url}/api/"} | tomllib.loads(text) | keys
        made = tools({"shop": ServiceSettings.model_validate(table)}, tmp_path)
        return {each.name.removeprefix("shop__"): each for each in made}

    return make
