"""Handing a letter to the server, and knowing afterwards whether it was taken.

A server takes a letter only at the line with one dot that ends it. Until we send that line,
every failure means that nothing happened. After it, only the server's answer can tell us.
`smtplib.sendmail` raises the same error on both sides of that line, so we give each command.
"""

import re
import smtplib
from collections.abc import Callable

from tools.base.unreachable import why_unreachable
from tools.declaration.errors import Retryable, ToolError
from tools.smtp.connecting import ServerTrouble, answer, connected, reply
from tools.toolkits.mail.letter import Letter

CHUNK_BYTES = 64 * 1024  # The timeout is for one write, however long it is.
CLOSING = 421


class AnswerLost(Exception):
    """Neither ToolError nor Retryable, so the step is in doubt, and is not sent again."""


def send(letter: Letter, content: bytes, should_stop: Callable[[], bool]) -> dict[str, str]:
    """Return the recipients that the server refused, each with its reply."""
    try:
        with connected(letter.mail, letter.mail.timeout_seconds) as smtp:
            size = [f"SIZE={len(content)}"] if smtp.has_extn("size") else []
            _expect(250, *smtp.mail(letter.mail.sender_address, size))
            refused = _name_recipients(smtp, letter)
            _expect(354, *smtp.docmd("DATA"))
            _write(smtp, content, should_stop)
            _commit(smtp, letter)
    except ServerTrouble as trouble:
        verdict = ToolError if trouble.is_lasting else Retryable
        raise verdict(f"The mail was not sent. {trouble}") from None
    return refused


def _expect(expected: int, code: int, words: bytes) -> None:
    if code != expected:
        raise ServerTrouble(answer(code, words), code)


def _name_recipients(smtp: smtplib.SMTP, letter: Letter) -> dict[str, str]:
    codes, refused = {}, {}
    for address in letter.recipients:
        code, words = smtp.rcpt(address)
        if 400 <= code < 600 and code != CLOSING:
            codes[address], refused[address] = code, reply(code, words)
        elif not 200 <= code < 300:
            raise ServerTrouble(answer(code, words), code)
    message = f"The mail server refused {listed(refused)}."
    if refused and letter.mail.all_or_none:  # One lasting refusal dooms every further try.
        raise ServerTrouble(message, max(codes.values()))
    if refused.keys() >= set(letter.to):  # Copies alone would tell of a mail that nobody got.
        raise ServerTrouble(message, min(codes[address] for address in letter.to))
    return refused


def listed(refused: dict[str, str]) -> str:
    return ", ".join(f"{address} ({words})" for address, words in refused.items())


def _write(smtp: smtplib.SMTP, content: bytes, should_stop: Callable[[], bool]) -> None:
    stuffed = re.sub(rb"(?m)^\.", b"..", content)  # So that no line of it can end the letter.
    for start in range(0, len(stuffed), CHUNK_BYTES):
        smtp.send(stuffed[start : start + CHUNK_BYTES])
        if should_stop():  # Else it could leave after an operator had found that it did not.
            raise ServerTrouble("It was stopped, by a cancel or because its time was up.")


def _commit(smtp: smtplib.SMTP, letter: Letter) -> None:
    try:
        smtp.send(b".\r\n")
        code, words = smtp.getreply()
    except OSError as error:
        raise _lost(letter, why_unreachable(error.__context__ or error)) from None
    if 400 <= code < 600:
        raise ServerTrouble(answer(code, words), code)
    if not 200 <= code < 300:
        raise _lost(letter, "Its answer made no sense.")


def _lost(letter: Letter, why: str) -> AnswerLost:
    return AnswerLost(
        f"The mail server did not say whether it took the mail. {why} "
        f"Look in its log for the Message-ID {letter.message_id}."
    )
