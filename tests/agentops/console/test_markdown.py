import pytest

from agentops.templatetags import markdown as module
from agentops.templatetags.markdown import markdown
from tests.agentops.console.pages import Parser
from tools.base.secrets import MASK


def shown(text):
    parser = Parser()
    parser.feed(markdown(text))
    return parser.open[0]


def tags(root):
    return {each.tag for each in root.all()}


def test_lists_code_and_tables_are_formatted_without_inline_style():
    root = shown("3. **a**\n4. `b`\n\n```html\n<i>\n```\n\n| x | y |\n|:-:|--:|\n| 1 | 2 |")

    assert next(root.all("ol")).get("start") == "3"
    assert [each.text for each in root.all("strong", "code")] == ["a", "b", "<i>"]
    assert [each.attributes for each in root.all("td")] == [{"class": "center"}, {"class": "right"}]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src=x onerror="alert(1)">',
        "[a](javascript:alert(1))",
        "[a](JaVa&#x53;cript:alert(1))",
        "<javascript:alert(1)>",
        "[a](data:text/html,x)",
        "[a](/admin/logout/)",
        "[a](//evil.example)",
        "[a](https:///evil.example)",
        "[a](http://%65vil.example)",
        "[a]\n\n[a]: https://evil.example",
    ],
)
def test_markup_and_other_addresses_stay_text(text):
    root = shown(text)
    assert tags(root) == {"div", "p"}
    assert root.text == " ".join(text.replace("&#x53;", "S").split())


def test_the_cleaner_holds_even_if_the_parser_lets_markup_by(monkeypatch):
    monkeypatch.setitem(module._PARSER.options, "html", True)
    root = shown('a <img src=x> <a href="javascript:x" style="x" id="draft">b</a><form>')
    assert tags(root) == {"div", "p", "a"}
    assert set(next(root.all("a")).attributes) == {"rel"}


def test_an_image_is_only_its_address():
    root = shown("![chart](https://evil.example/p.png?d=1)")
    assert root.text == "chart (Image not loaded: https://evil.example/p.png?d=1)"
    assert not tags(root) & {"img", "a"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[bank.example](https://evil.example/x)", "bank.example (evil.example)"),
        ("[shop.example](https://shop.example/x)", "shop.example"),
        ("<https://shop.example/x>", "https://shop.example/x"),
        ("<https://bank.example@evil.example>", "https://bank.example@evil.example (evil.example)"),
        ("[here](https://\u0430pple.example)", "here (xn--pple-43d.example)"),
        ("[Kim](mailto:a@b.example?bcc=c@d.example)", "Kim (a@b.example?bcc=c@d.example)"),
        ("[see <https://a.example>](https://evil.example)", "(evil.example)"),
    ],
)
def test_a_link_shows_where_it_leads(text, words):
    root = shown(text)
    assert root.text.endswith(words)
    assert {each.get("rel") for each in root.all("a")} == {"nofollow noopener noreferrer"}


def test_headings_stay_out_of_the_pages_outline():
    assert tags(shown("# One\n\n###### Six\n\nTwo\n---")) == {"div", "p"}


def test_secrets_are_masked_and_reordering_characters_are_spelt_out():
    sealed = "-_a_" * 16
    root = shown(f"sealed:{sealed} sealed&#58;{'a' * 64} a\u202eb &#x2067;c `\u202d`")
    assert root.text == f"{MASK} {MASK} a⟨U+202E⟩b ⟨U+2067⟩c ⟨U+202D⟩"


def test_nesting_too_deep_to_format_loses_no_words():
    assert shown("- " * 30 + "the catch").text.endswith("- the catch")


def test_text_that_would_be_costly_is_shown_whole_and_never_parsed(monkeypatch):
    monkeypatch.setattr(module._PARSER, "parse", pytest.fail)
    sparse_table = "|a" * 250 + "\r" + "|-" * 250 + "\rx" * 250
    for text in ["[" * 5000, "*a " * 12_000, "> " * 9 + "a", "<b>" + "x" * 60_000, sparse_table]:
        root = shown(text)
        assert root.text.endswith(" ".join(text.split()))
        assert tags(root) == {"div", "p"}
