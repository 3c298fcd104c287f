"""A table whose extra is not installed stops the start, and says what to install."""

import sys

import pytest

from agentops.home.errors import HomeError
from agentops.home.loading import read_home

pytestmark = pytest.mark.once

HOSTED = ("daytona", "e2b", "vercel")
WORKSPACE = '[workspaces.box]\nconnector = "{}"\ntoken_env = "BOX_TOKEN"'
NEEDS = [
    ("s3", "boto3", '[artifacts]\nbucket = "ours"\nendpoint = "http://127.0.0.1:9"'),
    ("s3", "storages", '[artifacts]\nbucket = "ours"\nendpoint = "http://127.0.0.1:9"'),
    ("otel", "opentelemetry", "[telemetry]\ntraces = true"),
    ("documents", "docx", "[documents]"),
    ("documents", "reportlab", "[documents]"),
    ("mcp", "mcp", '[gateway]\ntools = ["*"]'),
    ("mcp", "mcp", '[mcp.clock]\nurl = "http://127.0.0.1:9/mcp"'),
    *((name, name, WORKSPACE.format(name)) for name in HOSTED),
]
ADAPTERS = (
    *(f"tools.toolkits.mcp.{name}" for name in ("toolkit", "server", "connection")),
    *(f"tools.workspaces.hosted.{name}" for name in HOSTED),
)
"""These import a package as they load, which an earlier test may have had them do."""


@pytest.mark.parametrize(("extra", "package", "table"), NEEDS, ids=[each[1] for each in NEEDS])
def test_a_missing_extra_stops_the_start(tmp_path, monkeypatch, extra, package, table):
    for name in [each for each in sys.modules if each.startswith((f"{package}.", *ADAPTERS))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    (tmp_path / "agentops.toml").write_text(table)
    with pytest.raises(HomeError, match=rf"pip install 'agentops-console\[{extra}\]'"):
        read_home(tmp_path)
