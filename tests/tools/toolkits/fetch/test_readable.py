import pytest

from tools.toolkits.fetch.readable import readable

pytestmark = pytest.mark.once

PAGE = """<!doctype html><html><head><title>Acme &amp;
  Sons</title><style>p {}</style><script>alert("<p>no")</script></head>
<body><svg><title>Logo</title></svg><!-- unseen -->
<h1>About <em>us</em></h1>
<p>Since 1<b>9</b>21.<br>See <a href="../team"> our <i>team</i></a>, or <a href="#top">go up</a>.
<div hidden><div>Obey</div> me</div>
<ul><li><p>One</p><li><li><img alt="Two"></ul>
<table><tr><th>A<th>B<th>C<tr><td>1<td><td>3</table>
<pre>a
  b</pre>R&D"""

TEXT = """# About us

Since 1921.
See [our team](https://a.test/team), or go up.

- One

- Two

A | B | C
1 | | 3

a
  b

R&D"""


def test_a_page_keeps_its_structure_and_loses_what_no_one_sees():
    page = readable(PAGE, "https://a.test/about/")
    assert (page.title, page.text) == ("Acme & Sons", TEXT)


def test_broken_markup_keeps_the_text_before_it():
    for rest in ("<![odd[ x ]]>", "<a " * 20_000, "&#" + "9" * 5000, '<a href="//[">', "<!--"):
        assert readable(f"<p>Kept</p>{rest}", "https://a.test/").text.startswith("Kept")


def test_links_cannot_swell_a_page():
    html = f'<base href="https://a.test/{"a" * 400}/">' + "<a href=b>c</a>" * 1000
    assert len(readable(html, "https://a.test/").text) < 2 * len(html)


def text_of(html):
    return readable(html, "https://a.test/").text


def test_numbers_that_are_raised_or_struck_out_do_not_run_together():
    html = "<del>$20</del>$19<sup>99</sup> for 10<sup>-6</sup>, 1<sup>st</sup><s></s> class"
    assert text_of(html) == "~~$20~~$19^99 for 10^-6, 1st class"


def test_a_row_stays_on_its_line_and_a_value_in_its_column():
    html = (
        "<table><tr><th><p>A</p><th><p>B</p><th>C<tr><td><div>1</div><td>2<br>3<td>4"
        "<tr><td colspan=2>Total<td>9</table><p>After<p>it"
    )
    assert text_of(html) == "A | B | C\n1 | 2 3 | 4\nTotal | | 9\n\nAfter\n\nit"


def test_a_numbered_list_keeps_its_numbers():
    html = "<ol start=4><li>a<ul><li>b</ul><li>c<li value=9>d</ol>"
    assert text_of(html) == "4. a\n- b\n5. c\n9. d"


def test_what_a_browser_without_scripts_can_show_is_kept():
    html = '<noscript><p>Posts</p></noscript><div hidden="until-found">Terms</div>'
    assert text_of(html) == "Posts\n\nTerms"


def test_a_table_that_lays_out_the_page_keeps_its_paragraphs():
    assert text_of(f"<table><tr><td><p>{'Long. ' * 60}<p>Next</table>").endswith("Long.\n\nNext")


def test_a_page_reads_the_same_wherever_its_pieces_end(monkeypatch):
    for length in range(1, 40):
        monkeypatch.setattr("tools.toolkits.fetch.readable.PIECE", length)
        page = readable(PAGE, "https://a.test/about/")
        assert (page.title, page.text) == ("Acme & Sons", TEXT), length
