import html

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agentops.sdk import markdown_text

pytestmark = pytest.mark.once

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(st.text("\\`*_[]()<>|~&#!-+=.:;/ \n12a", min_size=1).filter(str.strip))
@example("12.")
@example("![a](http://127.0.0.1/a) &amp; <b>")
def test_text_stays_text_in_markdown(text):
    expected, escaped = html.escape(" ".join(text.split())), markdown_text(text)
    assert PARSER.render(escaped) == f"<p>{expected}</p>\n"
    assert f"<td>{expected}</td>" in PARSER.render(f"| a | b |\n|---|---|\n| {escaped} | c |")
