"""What reaches the server is what a reviewer was shown, or else the call is refused."""

import re

import pytest

from tests.tools.toolkits.mail.direct import declared, send
from tests.tools.toolkits.mail.server import MAIL, SENDER
from tools.base.errors import Invalid
from tools.declaration.files import File

pytestmark = pytest.mark.once

BREAKS = ["\n", "\r", "\r\n ", "\x0b", "\x0c", "\x1c", "\x1e", "\x85", "\u2028", "\u2029", "\0"]
NOT_ONE_PLAIN_ADDRESS = [
    "",
    "ana",
    "ana@",
    "@example.com",
    " ana@example.com",
    "Ana <ana@example.com>",
    "ana@example.com <eve@example.org>",
    "ana@example.com (eve@example.org)",
    "eve@example.org,ana@example.com",
    "eve@example.org;ana@example.com",
    "team:eve@example.org;@example.com",
    '"eve@example.org"@example.com',
    "eve@example.org@example.com",
    "@example.org:ana@example.com",
    "eve%example.org@example.com",
    "example.org!eve@example.com",
    "=?utf-8?q?eve=40example.org?=@example.com",
    "|run@example.com",
    "/tmp/file@example.com",
    "ana@example.com> NOTIFY=SUCCESS",
    "ana..b@example.com",
    "ana@example.com.",
    "ana@localhost",
    "ana@[127.0.0.1]",
    "ana@127.0.0.1",
    "ana@ex\u0430mple.com",  # Cyrillic.
    "ana@\uff45xample.com",  # Full width, which IDNA would fold into example.com.
    "ana@example\u3002com",
    "ana@\u212aey.example",  # The Kelvin sign, whose lower case is k.
    "an\u200ba@example.com",
    "a" * 65 + "@example.com",
    *(f"ana@example.com{each}" for each in BREAKS),
]


def refusal(tool, **changes):
    with pytest.raises(Invalid) as refused:
        tool.parameters.normalize(MAIL | changes)
    return str(refused.value)


@pytest.fixture
def tool(smtp):
    return declared(smtp.table())


def test_a_recipient_is_one_plain_address(tool):
    for address in NOT_ONE_PLAIN_ADDRESS:
        for field in ("to", "cc", "bcc"):
            assert re.match(f"{field}.*(plain address|xn--)", refusal(tool, **{field: [address]}))
    assert refusal(tool, to=[]).startswith("to:")


def test_no_header_can_hold_a_line_break_or_an_encoded_word(tool):
    for mark, words in [*((each, "line break") for each in BREAKS), ("=?utf-8?q?=0A?=", "=?")]:
        assert words in refusal(tool, subject=f"Hello{mark}Bcc: eve@example.org")
        file = File.of("a.txt", b"").model_dump() | {"name": f"a{mark}b.txt"}
        assert words in refusal(tool, attachments=[file])
    assert "subject" in refusal(tool, subject="  ")


def test_unusual_addresses_reach_the_server_unchanged_and_once(tool, smtp):
    to = ["O'Neil+tag=1@xn--bcher-kva.example", *(f"person.{n}@example.com" for n in range(40))]
    send(tool, to=to, cc=to[:1], bcc=to[-1:])
    [letter] = smtp.letters
    assert letter.recipients == [each.addr_spec for each in letter["To"].addresses] == to


def test_a_subject_arrives_as_it_was_written(tool, smtp):
    for subject in [
        "x" * 255,
        'Re: "a",  b; <c> ?= = ?',
        "Grüße  aus Köln, " * 14 + "tschüß",
        "請求書 " * 60 + "。",
        "حساب\u200c ۱۲ 👩\u200d💻",
    ]:
        send(tool, subject=subject)
        assert smtp.letters[-1]["Subject"] == subject


def test_a_sender_keeps_its_name(smtp):
    for written, name in [
        ('\\"Müller, Söhne & Co.\\" <a@shop.example>', "Müller, Söhne & Co."),
        ("Larch & Linen Ltd. <a@shop.example>", "Larch & Linen Ltd."),
        ("a@shop.example", ""),
    ]:
        send(declared(smtp.table().replace(SENDER, written)))
        [sender] = smtp.letters[-1]["From"].addresses
        assert (sender.display_name, sender.addr_spec) == (name, "a@shop.example")
        assert smtp.letters[-1].sender == "a@shop.example"


def test_no_text_can_end_the_mail_or_begin_another(tool, smtp):
    endings = "".join(f"{a}.{b}RSET" for a in ("\r\n", "\n", "\r") for b in ("\r\n", "\n", "\r"))
    body = f".{endings}\n..\nFrom me \t\n=3D\x0b\x0c\x85\u2028{'é' * 2000}{'.' * 200}\n.\n"
    shown = tool.parameters.parse(tool.parameters.normalize(MAIL | {"body": body}))["body"]
    send(tool, body=body)

    [letter] = smtp.letters
    assert "\r" not in shown
    assert letter.get_content().replace("\r\n", "\n") == shown
    assert re.fullmatch(rb"([\t -~]{0,998}\r\n)+", letter.raw)


def test_attachments_keep_their_names_and_bytes(tool, smtp):
    files = {
        'a "b"; name=c.exe; d.txt': "é\n.\r\n".encode(),
        "latin.csv": b"\xe9;1\r",
        "forwarded.eml": b"Subject: \xff\n\n.\n",
        "empty": b"",
        f"{'long  name ' * 17}.pdf": b"1",
        f"{'請求書 ' * 45}.pdf": b"2",
        "100%25 'a'*.bin": bytes(range(256)) * 1000,
    }
    send(tool, files)
    parts = list(smtp.letters[0].iter_attachments())
    assert {part.get_filename(): part.get_payload(decode=True) for part in parts} == files
    assert [part.get_content_charset() for part in parts[:2]] == ["utf-8", None]
    assert re.fullmatch(rb"([\t -~]{0,998}\r\n)+", smtp.letters[0].raw)
