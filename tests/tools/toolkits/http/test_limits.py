"""Each stated size, at its limit and far beyond it."""

import gzip
import tracemalloc

import pytest

from tests.tools.toolkits.http.calling import invoke
from tests.tools.toolkits.http.server import Says
from tools.base.errors import Invalid
from tools.base.limits import MB
from tools.declaration.errors import ToolError

pytestmark = pytest.mark.once


def test_an_answer_may_fill_response_bytes_and_no_more(shop, server):
    get = shop(response_bytes=1000)["get"]
    server.answer = Says(b"x" * 1000)
    assert invoke(get, path="/")["body"] == "x" * 1000
    server.answer = Says(b"x" * 1001)
    with pytest.raises(ToolError, match="larger than 1,000 bytes"):
        invoke(get, path="/")


def test_a_gigabyte_that_travels_as_a_megabyte_is_never_held(shop, server):
    server.answer = Says(gzip.compress(bytes(MB)) * 1024, headers={"Content-Encoding": "gzip"})
    get = shop()["get"]
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match="larger than 5,242,880 bytes"):
            invoke(get, path="/")
        assert tracemalloc.get_traced_memory()[1] < 40 * MB
    finally:
        tracemalloc.stop()


def test_a_path_and_a_query_are_sent_whole_or_not_at_all(shop, server):
    get, path, words = shop()["get"], "/" + "p" * 1999, "w" * 15_998
    invoke(get, path=path, query={"q": words})
    for more in ("x", "x" * 500_000):
        with pytest.raises(Invalid, match="longer than 2,000"):
            invoke(get, path=path + more)
        with pytest.raises(Invalid, match="longer than 16,000"):
            invoke(get, path=path, query={"q": words + more})
    assert [each.target for each in server.seen] == [f"/api{path}?q={words}"]
