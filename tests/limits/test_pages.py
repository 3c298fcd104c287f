"""Web pages of the default `fetch.page_bytes`, made to cost their parser the most."""

import pytest

from tests.limits.capping import capped, on_linux
from tools.base.limits import MB
from tools.toolkits.fetch.readable import readable

pytestmark = [on_linux, pytest.mark.once]


def text_of(start, repeated, end):
    html = start + repeated * (2 * MB // len(repeated)) + end
    return readable(f"<p>Before</p>{html}<p>After", "https://a.test/").text


@pytest.mark.parametrize(
    "page",
    [
        ("<a", " b", ">"),
        ("<a", " b", ""),
        ("<a ", 'b=""', ">"),
        ('<a b=">"', "/b", ">"),
        ("<a b", " ", ">"),
        ("</a", " ", "b>"),
    ],
)
def test_an_endless_tag_is_refused(page):
    assert "more than 100,000 spaces, slashes and quotes" in capped(text_of, *page)


@pytest.mark.parametrize(
    "page",
    [
        ('<img src="data:image/png;base64,', "A" * 63 + "/", '">'),
        ("<script>", "i<n && ", "</script>"),
        ("<!--", "<a b ", "-->"),
    ],
)
def test_a_long_picture_script_or_comment_is_passed_over(page):
    assert capped(text_of, *page) == "Before\n\nAfter"
