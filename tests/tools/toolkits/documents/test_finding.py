"""Collecting, searching and paging."""

import hashlib
import json

import pytest

from tests.tools.toolkits.documents.samples import SCAN, pdf
from tools.base.limits import Limits
from tools.declaration.errors import ToolError
from tools.toolkits.documents.deadline import Deadline

pytestmark = pytest.mark.once


def paths(rows):
    return [each["path"] for each in rows]


def test_collecting_accounts_for_every_file_and_reports_its_progress(desk):
    desk.put("b.md", text := "# Plan\n\nShip  it.")
    desk.put("2027/a.TXT", "word " * 500)
    for name in ("broken.pdf", "photo.jpg", ".notes.txt", "caf\udce9.txt"):
        desk.put(name, "x")

    found = desk.collect()

    long, short = found["documents"]
    assert (long["path"], long["words"], len(long["excerpt"])) == ("papers/2027/a.TXT", 500, 300)
    assert (short["size"], short["words"], short["excerpt"]) == (17, 3, "# Plan Ship it.")
    assert short["sha256"] == hashlib.sha256(text.encode()).hexdigest()
    causes = ["hidden", "is not PDF", "not valid UTF-8", "not one that is read"]
    for skipped, cause in zip(found["skipped"], causes, strict=True):
        assert cause in skipped["reason"]
    assert desk.ctx.reports == [(done, 6) for done in range(7)]


def test_a_pattern_matches_a_name_or_a_path_in_any_case(desk):
    top, below = desk.put("a.md", "x"), desk.put("2027/A.MD", "x")
    desk.put("2027/b.txt", "x")
    for pattern in ("*.md", "**/*.md", "a.*"):
        assert paths(desk.collect(pattern=pattern)["documents"]) == [below, top]
    assert paths(desk.collect(pattern="2027/a*")["documents"]) == [below]
    assert paths(desk.collect("papers/2027/", pattern="*.md")["documents"]) == [below]


def test_too_many_files_are_refused_and_those_left_at_the_deadline_are_named(desk, monkeypatch):
    first, *rest = (desk.put(f"{name}.txt", "x") for name in "abc")
    desk.configure("call_files = 2")
    with pytest.raises(ToolError, match=r"more than 2 files \(documents.call_files\)"):
        desk.collect()

    desk.configure()
    monkeypatch.setattr(Deadline, "has_passed", property(lambda _: len(desk.ctx.reports) > 1))
    found = desk.collect()
    assert (paths(found["documents"]), paths(found["skipped"])) == ([first], rest)
    assert "documents.call_seconds" in found["skipped"][0]["reason"]


def test_a_hit_gives_its_page_and_a_search_names_what_it_could_not_read(desk):
    path = desk.put("a.pdf", pdf("Nothing", "The terms of pay-\nment are\nnet 30.", SCAN))
    broken = desk.put("b.docx", "Terms of payment are net")

    found = desk.search("terms of PAYMENT are net")

    [hit] = found["hits"]
    assert (hit["path"], hit["page"]) == (path, 2)
    assert hit["snippet"] == "The terms of pay- ment are net 30."
    assert (paths(found["skipped"]), paths(found["notes"])) == ([broken], [path])
    assert desk.ctx.reports == [(0, 2), (1, 2), (2, 2)]
    assert desk.read(path, offset=hit["offset"], length=5)["text"] == "terms"


def test_a_query_is_plain_text_however_either_side_was_typed(desk):
    desk.put("a.txt", "İİ Zoe\u0308\u2019s of\ufb01ce, ΟΔΟΣ, 1\u00a0000, INV-\n7, (a+b), 서울")
    for query in ("zoë's office", "ZOE'S", "οδός", "1 000", "inv-7", "(a+b)", "서울"):
        assert desk.search(query)["matches"] == {"papers/a.txt": 1}, query
    for query in (".*", "소울"):
        assert desk.search(query)["hits"] == []
    assert desk.search("zoe")["hits"][0]["offset"] == 3
    with pytest.raises(ToolError, match="Give a word"):
        desk.search(" ")


def test_hits_that_are_left_out_are_counted(desk):
    for number in range(6):
        desk.put(f"{number}.txt", "fee " * 12)
    found = desk.search("fee")
    assert (len(found["hits"]), found["hits_left_out"]) == (50, 22)
    assert found["matches"]["papers/5.txt"] == 12


def test_the_pieces_of_a_long_text_each_fit_a_prompt_and_add_up_to_it(desk, settings):
    settings.LIMITS = Limits(inline_result_bytes=2000)
    path = desk.put("a.txt", text := '"契約" ü\n' * 900 + "x" * 5000)
    pieces = [desk.read(path)]
    while offset := pieces[-1]["next_offset"]:
        pieces.append(desk.read(path, offset=offset))
    assert "".join(each["text"] for each in pieces) == text
    assert max(len(json.dumps(each, ensure_ascii=False).encode()) for each in pieces) <= 2000
    assert desk.read(path, length=10**6)["text"] == text
    assert "past the end" in desk.refusal(path, offset=10**6)
    assert "Only a PDF has pages" in desk.refusal(path, page=2)


def test_a_pdf_can_be_read_from_a_page(desk):
    path = desk.put("a.pdf", pdf("One", "Two"))
    read = desk.read(path, page=2)
    assert (read["text"], read["page"], read["next_offset"]) == ("[Page 2]\nTwo", 2, None)
    assert "the last is 2" in desk.refusal(path, page=3)


def test_a_search_sees_through_stroked_letters_and_breaks_without_a_hyphen(desk):
    path = desk.put("a.txt", "Łódź, Søren and/\nor 契約の解\n除, not\nable")
    for query in ("lodz", "SOREN", "and/or", "解除"):
        assert desk.search(query, folder="papers")["matches"] == {path: 1}
    assert desk.search("notable", folder="papers")["matches"] == {}
