import io
import sys
from asyncio import CancelledError
from datetime import date

import docx
import openpyxl
import psutil
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from PIL import Image

from tests.tools.toolkits.documents.samples import SCAN, part_of, pdf, repacked, saved, scan, word
from tools.base.limits import Limits
from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.formats import apart
from tools.toolkits.documents.formats import word as word_reader

pytestmark = pytest.mark.once

MAIN = "word/document.xml"
LOCKED = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def in_process(content):
    """The text and the notes of a DOCX, without the cost of a process."""
    first, *notes = word_reader.read(content)
    return first["text"], [each["note"] for each in notes]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_text_reads_the_same_however_it_was_saved(desk):
    text = 'name;sum\n"Zoë, Ltd";12,50 €\n'
    for name in ("a.txt", "a.md", "A.CSV"):
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            read = desk.read(desk.put(name, text.replace("\n", "\r\n").encode(encoding)))
            assert read["text"] == text
            assert ("Windows-1252" in str(read["notes"])) == (encoding == "cp1252")


def test_a_pdf_gives_its_pages_and_names_those_it_could_not_read(desk):
    def stamped(canvas):
        scan(canvas)
        canvas.drawString(50, 20, "Scanned by Acme")

    def form(canvas):
        canvas.drawString(50, 700, "Amount:")
        canvas.acroForm.textfield(name="amount", x=120, y=690, value="240.00")

    read = desk.read(desk.put("a.pdf", pdf("Zoë owes\n€5", SCAN, stamped, form)))

    assert read["text"].startswith("[Page 1]\nZoë owes\n€5\n\n[Page 2]\n\n\n[Page 3]\nScanned")
    assert read["text"].split()[-2:] == ["Amount:", "240.00"]
    assert read["notes"] == ["These pages are blank, or pictures that were not read: 2, 3."]
    assert desk.ctx.reports[:4] == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_a_pdf_gives_its_ticks_and_what_was_typed_on_it(desk):
    def form(canvas):
        canvas.drawString(50, 700, "Consent")
        canvas.acroForm.checkbox(name="a", tooltip="May call", checked=True, x=50, y=600)
        canvas.acroForm.checkbox(name="post", checked=False, x=50, y=500)
        for y, plan in enumerate(["Basic", "Gold"]):
            canvas.acroForm.radio(name="plan", value=plan, selected=bool(y), x=50, y=50 * y)

    def typed_on(canvas):
        canvas.drawString(50, 700, "Amount:")
        canvas.freeTextAnnotation("4711 EUR", "/Helv 12 Tf 0 g", Rect=(120, 690, 300, 720))
        canvas.textAnnotation("Too much", Rect=(320, 690, 340, 720))

    read = desk.read(desk.put("form.pdf", pdf(form)))
    boxes = ["☒ May call", "☐ post", "☐ plan: Basic", "☒ plan: Gold"]
    assert (read["text"].split("\n[Box] ")[1:], read["notes"]) == (boxes, [])
    read = desk.read(desk.put("typed.pdf", pdf(typed_on)))
    assert read["text"] == "[Page 1]\nAmount:\n[Typed on the page] 4711 EUR"
    assert read["notes"] == ["It has comments, stamps or markings, which were not read."]


def test_a_docx_gives_everything_in_the_order_of_the_page(desk):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.sections[0].footer.paragraphs[0].text = "Acme Ltd"
    document.add_heading("Terms", 2)
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Item"
    table.cell(0, 2).text, table.cell(1, 1).text, table.cell(1, 2).text = "Sum", "a|b", "5"
    for text in ("Pay", "Ship"):
        last = document.add_paragraph(text, "List Number")
    document.add_comment(last.runs, "When?", author="Rita")

    assert desk.read(desk.put("a.docx", saved(document)))["text"].split("\n\n") == [
        "[Header] Confidential",
        "## Terms",
        "| Item |  | Sum |\n|  | a\\|b | 5 |",
        "1. Pay",
        "2. Ship[comment 0]",
        "[Comment 0 by Rita] When?",
        "[Footer] Acme Ltd",
    ]


def test_tracked_changes_count_as_accepted_and_are_noted():
    removed = "<w:del><w:r><w:delText>30</w:delText></w:r></w:del>"
    row = "<w:tr><w:trPr>{}</w:trPr><w:tc>{}</w:tc></w:tr>".format
    text, notes = in_process(
        word(
            f"<w:p>{run('Pay in ')}{removed}<w:ins>{run('60')}</w:ins>{run(' days')}</w:p>"
            f"<w:p><w:moveFrom>{run('Here')}</w:moveFrom><w:moveTo>{run('There')}</w:moveTo></w:p>"
            f"<w:tbl>{row('<w:del/>', paragraph('Gone'))}{row('', paragraph('Kept'))}</w:tbl>"
        )
    )
    assert text == "Pay in 60 days\n\nThere\n\n| Kept |"
    assert notes == ["It has tracked changes. The text is as if all of them were accepted."]


def test_what_word_wraps_or_formats_keeps_its_meaning():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    field = "<w:r><w:fldChar><w:ffData>{}</w:ffData></w:fldChar></w:r>".format
    options = '<w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/>'
    raised = '<w:vertAlign w:val="superscript"/>'
    text, notes = in_process(
        word(
            f"<w:sdt><w:sdtContent>{paragraph('Control')}</w:sdtContent></w:sdt>"
            f"<w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
            f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
            f"<w:p>{run('99', '<w:strike/>')}{run(' 10')}{run('2', raised)}</w:p>"
            f"<w:p>{field('<w:checkBox><w:checked/></w:checkBox>')}"
            f"{field(f'<w:ddList>{options}</w:ddList>')}{run('!', '<w:vanish/>')}</w:p>"
        )
    )
    assert text.split("\n\n") == ["Control", "Boxed", "~~99~~ 10^2", "☒Yes!"]
    assert "formatted as hidden" in notes[0]


def test_symbols_and_emoji_read_as_word_draws_them():
    symbol, raised = '<w:rFonts w:ascii="Symbol"/>', '<w:vertAlign w:val="superscript"/>'
    emoji = (
        '<w:r><mc:AlternateContent><mc:Choice><se:symEx xmlns:se="urn:symex" se:char="274C"/>'
        "</mc:Choice><mc:Fallback><w:t>❌</w:t></mc:Fallback></mc:AlternateContent></w:r>"
    )
    inserted = '<w:r><w:sym w:font="{}" w:char="{}"/></w:r>'.format
    text, _ = in_process(
        word(
            f"<w:p>{inserted('Symbol', 'F0A3')}{run('5 ')}{run('m', symbol)}{run('g')}</w:p>"
            f"<w:p>{run('10')}{run('-3', raised)}</w:p><w:p>{run('Signed: ')}{emoji}</w:p>"
            f"<w:p>{inserted('Wingdings', 'F0FE')}{inserted('Webdings', 'F0FE')}</w:p>"
        )
    )
    assert text.split("\n\n") == ["≤5 µg", "10^-3", "Signed: ❌", "☑\ufffd"]


def test_a_footnote_follows_the_text_unless_its_mark_was_deleted():
    mark = '<w:r><w:footnoteReference w:id="{}"/></w:r>'.format
    body = f"<w:p>{run('Fee')}{mark(1)}<w:del>{mark(2)}</w:del></w:p>"
    document = docx.Document(io.BytesIO(word(body)))
    note = '<w:footnote w:id="{}">{}</w:footnote>'.format
    notes = note(1, paragraph("Without tax")) + note(2, paragraph("Gone"))
    markup = f'<w:footnotes xmlns:w="{word_reader.W[1:-1]}">{notes}</w:footnotes>'.encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, markup)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert in_process(saved(document))[0] == "Fee[footnote 1]\n\n[Footnote 1] Without tax"


def test_clauses_have_the_numbers_that_word_would_draw():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    scheme = '<w:abstractNumId w:val="0"/>'
    numbering = (
        f'<w:numbering xmlns:w="{word_reader.W[1:-1]}">'
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        f'<w:num w:numId="1">{scheme}</w:num><w:num w:numId="2">{scheme}'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>'
        "</w:numbering>"
    )
    clauses = "".join(
        paragraph("x", f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>')
        for key, depth in [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    )
    text, _ = in_process(repacked(word(clauses), {"word/numbering.xml": numbering}))
    assert text.split()[::2] == ["I.", "I(a)", "I(b)", "II.", "II(a)", "IX.", "X."]


def test_a_workbook_gives_every_sheet_and_says_what_is_hidden_or_missing(desk):
    book = workbook(["Due", "Sum"], [date(2027, 3, 1), 12.5], [None, "=B2*2"])
    book.create_sheet("Costs").append(["Margin"])
    book["Costs"].sheet_state = "hidden"

    read = desk.read(desk.put("a.xlsx", saved(book)))

    assert read["text"] == (
        "[Sheet Sheet]\n| Due | Sum |\n| 2027-03-01 | 12.5 |\n|  | [not calculated] |\n\n"
        "[Sheet Costs]\n| Margin |"
    )
    assert "no saved value" in read["notes"][0]
    assert "Costs is hidden" in read["notes"][1]
    assert desk.search("margin")["hits"][0]["sheet"] == "Costs"


def test_a_workbook_says_that_its_comments_and_charts_were_not_read(desk):
    book = openpyxl.Workbook()
    book.active["A1"] = 900
    book.active["A1"].comment = openpyxl.comments.Comment("Disputed: do not pay", "Ann")
    book.active.add_chart(openpyxl.chart.BarChart())
    comments, charts = desk.read(desk.put("due.xlsx", saved(book)))["notes"]
    assert "comments on cells" in comments
    assert "charts" in charts


def test_a_bad_document_fails_with_its_cause(desk):
    good, letter, book = pdf("Fine"), word(paragraph("Fine")), saved(workbook(["a"]))
    Image.new("L", (4, 4)).save(png := io.BytesIO(), "PNG")
    (pictured := docx.Document()).add_picture(png)
    entity = part_of(letter, MAIN).replace("?>", '?><!DOCTYPE d [<!ENTITY e SYSTEM "a.txt">]>', 1)
    for name, content, cause in [
        ("cut.pdf", good[: len(good) // 2], "damaged or incomplete"),
        ("junk.pdf", b"%PDF-1.7 junk %%EOF", "damaged or incomplete"),
        ("locked.pdf", pdf("Fine", encrypt="password"), "encrypted"),
        ("scan.pdf", pdf(SCAN), "no text: it is a scan"),
        ("empty.pdf", b"", "0 bytes"),
        ("login.pdf", b"<html>Sign in</html>", "content is not PDF"),
        ("letter.pdf", letter, "says PDF, but its content is DOCX"),
        ("good.txt", good, "says text, but its content is PDF"),
        ("book.docx", book, "says DOCX, but its content is XLSX"),
        ("old.docx", LOCKED[:4], "content is Office 97-2003"),
        ("locked.docx", LOCKED, "encrypted"),
        ("locked.xlsx", LOCKED, "encrypted"),
        ("cut.docx", letter[:-40], "damaged or incomplete"),
        ("entity.docx", repacked(letter, {MAIN: entity}), "damaged or incomplete"),
        ("scan.docx", saved(pictured), "pictures and no text"),
        ("bad.xlsx", repacked(book, {"xl/workbook.xml": "<a"}), "damaged or incomplete"),
        ("binary.csv", bytes(range(256)), "is not text"),
        ("film.mp4", b"film", "not one that is read"),
    ]:
        assert cause in desk.refusal(desk.put(name, content)), name


def test_an_oversized_document_fails_with_the_limit_that_it_passed(desk, settings):
    settings.LIMITS = Limits(batch_rows=1, upload_bytes=10_000)
    desk.configure("file_bytes = 400_000\nfile_characters = 100")
    book = saved(workbook(["a"]))
    for name, content, cause in [
        ("big.txt", b"a" * 400_001, "400,000 bytes (documents.file_bytes)"),
        ("long.txt", b"a" * 101, "100 characters (documents.file_characters)"),
        ("long.pdf", pdf("a" * 60, "b" * 60), "100 characters"),
        ("long.xlsx", saved(workbook(*[[1]] * 60)), "limits.batch_rows"),
        ("bomb.xlsx", repacked(book, {"xl/styles.xml": " " * 10**6}), "limits.upload_bytes"),
        ("bomb.docx", repacked(word(""), {MAIN: b" " * 2**26}), "64 MB of markup"),
        ("many.docx", b"PK\x03\x04" + b"PK\x01\x02" * 20_001, "more than 20,000 parts"),
    ]:
        assert cause in desk.refusal(desk.put(name, content)), name


def test_a_docx_that_its_parser_cannot_hold_is_not_called_damaged():
    for markup in (paragraph("a" * 10_000_001), "<w:sdt>" * 300 + "</w:sdt>" * 300):
        whole = part_of(word(""), MAIN).replace("<w:body>", f"<w:body>{markup}")
        with pytest.raises(Unreadable, match=r"10 MB in one piece, or .* 256 deep"):
            in_process(repacked(word(""), {MAIN: whole}))


def stand_in(monkeypatch, reader):
    """The real program, around a reader that misbehaves."""
    code = (
        "import os, sys, time, types; from tools.toolkits.documents.formats import program\n"
        f"reader = types.SimpleNamespace(read=lambda content: {reader})\n"
        "sys.modules['tools.toolkits.documents.formats.pdf'] = reader\n"
        "program.main(sys.argv[1], *map(int, sys.argv[2:]))"
    )
    monkeypatch.setattr(apart, "PROGRAM", [sys.executable, "-c", code])


def test_a_reader_that_crashes_or_hangs_fails_only_its_file(desk, monkeypatch):
    path = desk.put("a.pdf", pdf("Fine"))
    stand_in(monkeypatch, "os.abort()")
    assert "crashed" in desk.refusal(path)
    stand_in(monkeypatch, "bytes(2**60)")
    assert "more than 1 GB of memory" in desk.refusal(path)
    stand_in(monkeypatch, "time.sleep(100)")
    desk.configure("file_seconds = 1")
    assert "more than 1 s (documents.file_seconds)" in desk.refusal(path)


def test_a_reader_is_given_no_credential(desk, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    stand_in(monkeypatch, "[{'text': os.environ.get('SHOP_PASSWORD', 'unset')}]")
    assert desk.read(desk.put("a.pdf", pdf("Fine")))["text"] == "unset"


def test_a_cancel_ends_the_reader(desk, monkeypatch):
    stand_in(monkeypatch, "time.sleep(1000)")
    desk.configure("file_seconds = 1000")
    before = set(psutil.Process().children())
    desk.ctx.stop.set()
    with pytest.raises(CancelledError):
        desk.read(desk.put("a.pdf", pdf("Fine")))
    assert set(psutil.Process().children()) <= before
