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
