import re
import shutil
from pathlib import Path

import pypdfium2
import pytest
import reportlab
from PIL import Image

from tools.declaration.errors import ToolError
from tools.toolkits.documents.deadline import Deadline
from tools.toolkits.documents.rendering import fonts, look

pytestmark = pytest.mark.once

VERA = Path(reportlab.__file__).parent / "fonts/Vera.ttf"


def pages(content):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)]


def packed(text):
    return "".join(text.split())


@pytest.fixture
def no_installed_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "FOLDERS", [])


def test_the_same_markdown_gives_the_same_bytes(desk, monkeypatch):
    first = desk.render("# Offer\n\n- **Zoë** pays `5`")
    desk.render("Another, with å, ß and *more*.")
    monkeypatch.setattr("time.time", lambda: 2e9)
    assert desk.render("# Offer\n\n- **Zoë** pays `5`") == first
    assert desk.render("# Offer\n\n- **Zoë** pays `6`") != first


def test_images_links_and_markup_stay_text(desk):
    Image.new("L", (4, 4)).save(logo := desk.home / "logo.png")
    tags = f'<img src="{logo}"/> <a href="{logo}">a</a> <font size="90"> <onDraw name="x"/> <b'
    places = ["{}", "## {}", "`{}`", "```\n{}\n```", "| {} |\n|-|", "> - {}"]
    markdown = "\n\n".join(each.format(tags) for each in places)
    markdown += f"\n\n![Logo]({logo}) [Terms](http://127.0.0.1:9/ü) &amp;lt;\n\n[1]: Smith"

    content = desk.render(markdown, title="<b>Q&A")

    text = packed("".join(pages(content)))
    assert text.count(packed(tags)) == len(places)
    assert f"[Image:Logo]({logo})Terms(http://127.0.0.1:9/ü)&lt;[1]:Smith" in text
    assert text.startswith("<b>Q&A")
    assert not re.search(rb"/Subtype /Image|/Annots|/URI|/JavaScript", content)


def test_nothing_is_lost_or_leaves_the_margins_as_blocks_cross_pages(desk):
    words = (f"w{number}z" for number in range(10**6))

    def some(count):
        return " ".join(next(words) for _ in range(count))

    rows = "".join(f"| {some(1)} | {some(900 if at == 40 else 3)} |\n" for at in range(60))
    code = "".join(f"   > {some(1)}\n" for _ in range(60))
    markdown = (
        f"# Report\n\n| Key | Note |\n|-|-:|\n{rows}\n"
        f"7. {some(2)}\n   - **{some(500)}** {some(300)}\n8. > ```\n{code}   > {'M' * 300}\n"
        f"\n## {'W' * 90}\n\n{'X' * 400}\n\n| {'Y' * 200} | {'Y' * 200} |\n|-|-|"
    )

    content = desk.render(markdown)

    texts = pages(content)
    whole = "".join(texts)
    assert sorted(re.findall(r"w\d+z", whole)) == sorted(re.findall(r"w\d+z", markdown))
    assert [whole.count(each) for each in "MWXY"] == [300, 90, 400, 400]
    assert [each.count("Key Note") for each in texts[:3]] == [1, 1, 1]
    assert re.findall(r"\b\d\.", whole) == ["7.", "8."]
    for number, page in enumerate(pypdfium2.PdfDocument(content), 1):
        assert f"Report {number} / {len(texts)}" in texts[number - 1]
        text = page.get_textpage()
        lefts, _, rights, _ = zip(*map(text.get_rect, range(text.count_rects())), strict=True)
        assert look.MARGIN - 2 < min(lefts) < max(rights) < page.get_width() - look.MARGIN + 2


def test_the_name_ends_in_pdf_and_the_paper_is_as_set(desk):
    desk.configure('paper = "letter"')
    document = pypdfium2.PdfDocument(desk.render("# Offer", name="../offer.exe", title="For Zoë"))
    assert [file.name for file in desk.ctx.made] == ["offer.exe.pdf"]
    assert (document[0].get_size(), document.get_metadata_value("Title")) == ((612, 792), "For Zoë")


def test_a_character_that_no_font_has_fails_the_call_wherever_it_stands(desk, no_installed_fonts):
    assert "Zoë “pays” €5" in pages(desk.render("Zoë “pays” €\u200b5"))[0]
    for markdown in ("Łz", "# Łz", "`Ł`", "    Ł", "|Ł|\n|-|", "[a](/Ł)", "&#321;"):
        with pytest.raises(ToolError, match=r"U\+0141 LATIN CAPITAL LETTER L WITH STROKE"):
            desk.render(markdown)
    with pytest.raises(ToolError, match=r"U\+0141.*documents\.fonts\.fallbacks"):
        desk.render("# Plain", title="Ł")


def test_a_configured_font_draws_what_the_others_lack(desk, no_installed_fonts):
    shutil.copy(VERA, desk.home / "brand.ttf")
    for setting in ('fallbacks = ["brand.ttf"]', 'regular = "brand.ttf"'):
        desk.configure(f"[documents.fonts]\n{setting}")
        assert "Ł Ł Ł" in pages(desk.render("Ł **Ł** `Ł`"))[0]
    desk.configure('[documents.fonts]\nregular = "agentops.toml"')
    with pytest.raises(ToolError, match=r"agentops\.toml cannot be used"):
        desk.render("Plain")


def test_an_installed_font_is_found(desk, monkeypatch):
    shutil.copy(VERA, desk.papers / "DejaVuSans.ttf")
    monkeypatch.setattr(fonts, "FOLDERS", [str(desk.home)])
    assert "Ł" in pages(desk.render("Ł"))[0]


def test_what_would_come_out_wrong_is_refused(desk, monkeypatch):
    for markdown, cause in [
        (" \n", "is empty"),
        ("שלום", "right to left"),
        ("नमस्ते", "join their letters"),
        ("pay \u202e001", "RIGHT-TO-LEFT OVERRIDE"),
        ("a\x07", r"U\+0007"),
        ("> |a|b|\n> |-|-|\n> |1|2|3|", "Line 3 has more cells"),
        ("|a" * 30 + "|\n" + "|-" * 30 + "|", "30 columns"),
        ("> " * 200 + "deep", "nested too deeply"),
        ("999999999. " * 8 + "deep", "nested too deeply"),
    ]:
        with pytest.raises(ToolError, match=cause):
            desk.render(markdown)
    monkeypatch.setattr(Deadline, "has_passed", True)
    with pytest.raises(ToolError, match="call_seconds"):
        desk.render("Late")
