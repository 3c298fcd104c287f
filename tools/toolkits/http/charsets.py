"""From a reply's bytes to its text, in the order in which a browser decides."""

import codecs
import re
from contextlib import suppress

MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# On the web, each of these labels stands for a larger set.
WIDER = {
    "ascii": "cp1252",
    "big5": "cp950",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
}
NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
CHARSET = re.compile(rb"""<(?:meta|\?xml)[^>]*?(?:charset|encoding)\s*=\s*["']?([\w.:-]+)""", re.I)


def declared_charset(content: bytes) -> str | None:
    found = CHARSET.search(content[:4096])
    label = found[1].decode().lower() if found else None
    return "utf-8" if label and label.startswith("utf-16") else label  # We just read it as ASCII.


def text_of(content: bytes, *labels: str | None, is_cut: bool = False) -> str:
    """By its byte order mark, the first label that is known, UTF-8, or else Windows-1252."""
    marked = [name for mark, name in MARKS.items() if content.startswith(mark)]
    for label in filter(None, [*marked, *labels]):
        with suppress(LookupError, ValueError):
            if (name := codecs.lookup(label).name) not in NOT_CHARSETS:
                return content.decode(WIDER.get(name, name), errors="replace")
    try:  # Incrementally, as content that was cut short may end inside a character.
        return codecs.getincrementaldecoder("utf-8")().decode(content, final=not is_cut)
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def is_text(media_type: str, text: str) -> bool:
    is_textual = media_type.startswith("text/") or media_type.endswith(
        ("json", "xml", "yaml", "javascript", "urlencoded")
    )
    return (is_textual or not media_type) and "\0" not in text[:1024]
