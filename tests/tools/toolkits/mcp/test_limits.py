"""How much a server may list and answer, at each limit and beyond it."""

import gzip
import json

import pytest

from tests.tools.toolkits.http.server import Says, Server
from tools.base.limits import MB, Limits
from tools.declaration.registry import loaded_tools

pytestmark = pytest.mark.once

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "plain", "version": "1"},
}
PLAIN = {"type": "object"}


@pytest.fixture
def serve(configure):
    """A server that answers with plain JSON. It gives the state in which that leaves it."""

    def answer(seen):
        if seen.method != "POST":
            return Says(status=405)
        match json.loads(seen.body):
            case {"method": "initialize", "id": key}:
                said = {"result": HELLO}
            case {"method": "tools/list", "id": key, **rest}:
                at = int(rest.get("params", {}).get("cursor") or 0)
                more = {"nextCursor": str(at + 1)} if at + 1 < len(server.pages) else {}
                said = {"result": {"tools": server.pages[at], **more}}
            case {"method": "tools/call", "id": key}:
                return server.called(key)
            case {"id": key}:
                said = {"error": {"code": -32601, "message": "Unknown"}}
            case _:
                return Says(status=202)
        return Says({"jsonrpc": "2.0", "id": key, **said})

    def start(pages, more="", called=None):
        server.pages, server.called = pages, called
        configure(f'[mcp.plain]\nurl = "{server.url}/mcp"\n{more}')
        return loaded_tools.sources["plain"].state

    with Server() as server:
        server.answer = answer
        yield start


def named(*names, **more):
    return [{"name": f"t{name}", "inputSchema": PLAIN, **more} for name in names]


def test_a_thousand_tools_on_a_hundred_pages_are_listed(serve):
    pages = [named(*range(start, start + 10)) for start in range(0, 1000, 10)]
    assert list(serve(pages, 'include = ["t999"]').tools) == ["plain__t999"]


@pytest.mark.parametrize("count", [1001, 20_000])
def test_more_tools_turn_the_server_off(serve, count):
    assert "more than 1,000 tools" in serve([named(*range(count))]).problem


def test_a_definition_that_is_too_large_costs_only_its_tool(serve):
    room = 100_000 - len(json.dumps(["", PLAIN]))
    sizes = [room, room + 1, 5 * MB]
    state = serve([named(size, description="x" * size) for size in sizes])
    assert list(state.tools) == [f"plain__t{room}"]
    assert all("pass 100,000 bytes" in loaded_tools.why_off(f"plain__t{n}") for n in sizes[1:])


def test_an_answer_is_read_only_up_to_its_limit(serve, call, settings):
    def called(key):
        result = {"content": [{"type": "text", "text": "Here"}]}
        said = json.dumps({"jsonrpc": "2.0", "id": key, "result": result}).encode()
        headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
        return Says(gzip.compress(said.ljust(size)), headers=headers)

    serve([named(0)], '[mcp.plain.tools.t0]\nmode = "safe_readonly"\nflows = []', called)
    settings.LIMITS = Limits(result_bytes=60_000, upload_bytes=20_000)
    size = 100_000
    assert call("plain__t0").status == "completed"
    for size in (100_001, 20 * MB):
        assert "larger than 100,000 bytes" in call("plain__t0").error, size
