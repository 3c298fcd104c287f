import html

import pytest
from django.template import Context, Template
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agentops.sdk import markdown_text
from tools.base.text import shorten

pytestmark = pytest.mark.once

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(st.text("\\`*_[]()<>|~&#!-+=.:;/ \n12a", min_size=1).filter(str.strip))
@example("12.")
@example("![a](http://127.0.0.1/a) &amp; <b>")
def test_text_stays_text_in_markdown(text):
    expected, escaped = html.escape(" ".join(text.split())), markdown_text(text)
    assert PARSER.render(escaped) == f"<p>{expected}</p>\n"
    assert f"<td>{expected}</td>" in PARSER.render(f"| a | b |\n|---|---|\n| {escaped} | c |")


@pytest.mark.parametrize("amount", ["1,234,567.89", "1 234 567,89", "1'234.50", "1234567"])
def test_a_shortened_text_has_all_of_an_amount_or_none_of_it(amount):
    text = f"Pay {amount} now"
    cuts = {shorten(text, length) for length in range(5, len(amount) + 6)}
    assert cuts == {"Pay …", f"Pay {amount}…"}


def test_digits_too_many_for_an_amount_are_cut_like_words():
    assert shorten("7" * 100, 60) == "7" * 59 + "…"


def test_a_page_cuts_no_amount_either():
    page = Template("{% load exact %}{{ text|abridged:10 }}")
    assert page.render(Context({"text": "<b> 1,234,567.89"})) == "&lt;b&gt; …"
