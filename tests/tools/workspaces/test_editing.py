import codecs
import tracemalloc

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tools.workspaces.editing import Text
from tools.workspaces.errors import WorkspaceError

pytestmark = pytest.mark.once

UNICODE = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
]
LEGACY = {
    "cp1252": "é€ß",
    "cp1251": "Жя",
    "shift_jis": "表ソア",
    "gb18030": "丂乗ß",
    "big5": "功許",
}


def texts(letters, endings=("\n", "\r\n", "\r")):
    return st.lists(st.sampled_from([*letters, *endings]), max_size=12).map("".join)


def edit(content, old, new, **options):
    return Text.of("a.txt", content).edited(old, new, **options)


@settings(max_examples=40, deadline=None)
@given(st.sampled_from(UNICODE), texts("a é😀\u2028"), texts("a é😀\x85"), texts("b\\1ü", ()))
def test_an_edit_changes_no_other_byte_in_any_unicode_encoding(form, head, tail, new):
    mark, encoding = form
    before, after = (mark + f"{head}{each}{tail}".encode(encoding) for each in ("OLD", new))
    assert edit(before, "OLD", new) == after


@settings(max_examples=100, deadline=None)
@given(st.sampled_from(sorted(LEGACY)), st.data())
def test_an_edit_in_a_legacy_encoding_is_right_or_refused(encoding, data):
    text = data.draw(texts(LEGACY[encoding] + "\\A@8 "))
    old, content = data.draw(st.sampled_from("\\A@8 ")), text.encode(encoding)
    try:
        assume(Text.of("a.txt", content).encoding == "ascii")
        edited = edit(content, old, "new", everywhere=True)
    except WorkspaceError:
        return
    assert edited.decode(encoding) == text.replace(old, "new")


@settings(max_examples=30, deadline=None)
@given(st.sampled_from(UNICODE), st.sampled_from(["\n", "\r\n"]), texts("a é", ["\n"]))
def test_writing_back_what_was_read_gives_the_same_bytes(form, ending, text):
    mark, encoding = form
    read = Text.of("a.txt", content := mark + text.replace("\n", ending).encode(encoding))
    assert (read.readable, read.rewritten(read.readable)) == (text, content)


@pytest.mark.parametrize(
    ("content", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\nc\r\n"),
        (b"a\r\nb\r\n", "b", "x\ny", b"a\r\nx\r\ny\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb", "x\ny", b"x\r\ny\nc\r\n"),
        (b"a\r\nb\nc\r\n", "b\nc", "x\ny", b"a\r\nx\ny\r\n"),
        (b"a\r\nb\nc", "\nb", "", b"a\nc"),
        (b"caf\xe9 = 1\n", "= 1", "= 2", b"caf\xe9 = 2\n"),
    ],
)
def test_line_endings_and_unread_bytes_stay(content, old, new, after):
    assert edit(content, old, new) == after


@pytest.mark.parametrize(
    ("content", "old", "new", "words"),
    [
        (b"one\n", "two", "", "is not in a.txt"),
        (b"x\ny\nx x\n", "x", "", r"3 times \(line 1, 3\)"),
        (b"aaa", "aa", "", "2 times"),
        (b"one\n", "", "x", "is empty"),
        (b"\x89PNG\0one", "one", "", "binary"),
        ("one".encode("utf-16-le"), "o", "", "binary"),
        (codecs.BOM_UTF16_LE + b"one", "o", "", "damaged utf-16-le"),
        (b"caf\xe9 one", "one", "é", "all ASCII"),
        ("表".encode("shift_jis"), "\\", "/", "inside a character"),
        (b"one", "one", "x" * 101, "over 100 bytes"),
    ],
)
def test_a_refused_edit_says_why(content, old, new, words):
    with pytest.raises(WorkspaceError, match=words):
        edit(content, old, new, most=100)


def test_a_whole_write_neither_doubles_a_mark_nor_loses_unread_characters():
    marked = Text.of("a.txt", codecs.BOM_UTF8 + b"a")
    assert marked.rewritten("\ufeffb") == codecs.BOM_UTF8 + b"b"
    with pytest.raises(WorkspaceError, match="not in UTF-8"):
        Text.of("a.txt", b"caf\xe9").rewritten("caf\ufffd")


def test_lines_are_cut_out_by_number():
    text = Text.of("a", b"one\r\n\r\nthree\x0c\r\nfour")
    assert text.lines(1, None) == "one\n\nthree\x0c\nfour"
    assert [text.lines(first, 1) for first in range(1, 6)] == [
        "one\n",
        "\n",
        "three\x0c\n",
        "four",
        "",
    ]
    assert (text.lines(3, 10**30), text.lines(10**30, None)) == ("three\x0c\nfour", "")


@pytest.mark.parametrize("line", [b"a\n", b"a\r\n", b"a\xe9"])
def test_a_file_of_short_lines_takes_only_a_few_times_its_size(line):
    content = line * 200_000
    tracemalloc.start()
    try:
        text = Text.of("a", content)
        assert text.lines(1, None).count("a") == 200_000
        if line.isascii():
            assert text.edited("a", "b", everywhere=True) == content.replace(b"a", b"b")
        assert tracemalloc.get_traced_memory()[1] < 8 * len(content)
    finally:
        tracemalloc.stop()
