"""Each stated size and count, at its limit and beyond it."""

import socket
import threading
from contextlib import suppress

import pytest

from tests.tools.toolkits.mail.direct import declared, send
from tests.tools.toolkits.mail.server import SENDER
from tools.base.errors import Invalid
from tools.declaration.errors import Retryable
from tools.smtp import answers

pytestmark = pytest.mark.once


def people(count):
    return [f"p{number}@example.com" for number in range(count)]


def test_fifty_recipients_may_be_asked_for_and_no_more(configure, call, smtp):
    configure(smtp.table())
    mail = {"to": people(1), "subject": "Hello", "body": "Hello"}
    assert call("send_mail", **mail, bcc=people(49)).status == "awaiting_approval"
    for count in (50, 2000):
        assert "up to 50 recipients" in call("send_mail", **mail, bcc=people(count)).error


def test_a_mail_at_every_limit_is_sent_and_one_beyond_any_is_not(smtp):
    def files(count):
        return {f"{number}.txt": b"x" for number in range(count)}

    tool = declared(smtp.table())
    assert send(tool, files(20), to=people(50), subject="é" * 255)["accepted"] == people(50)
    for attached, subject in [(21, "a"), (1000, "a"), (0, "é" * 256), (0, "a" * 500_000)]:
        with pytest.raises(Invalid, match=r"at most (20 items|255 characters)"):
            send(tool, files(attached), subject=subject)
    assert len(smtp.letters) == 1


@pytest.mark.parametrize(("pause", "timeout"), [(0, 600), (0.01, 0.2)], ids=["fast", "slow"])
def test_an_answer_that_never_ends_is_given_up(pause, timeout, monkeypatch):
    def greet():
        with suppress(OSError), listener.accept()[0] as client:
            while not done.wait(pause):
                client.sendall(b"220-One moment\r\n")

    if pause:
        monkeypatch.setattr(answers, "MOST_LINES", 10**9)
    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet, daemon=True).start()
        tool = declared(
            f'[mail]\nhost = "127.0.0.1"\nport = {listener.getsockname()[1]}\nsecurity = "none"\n'
            f'sender = "{SENDER}"\ntimeout_seconds = {timeout}'
        )
        with pytest.raises(Retryable, match="The mail was not sent"):
            send(tool)
        done.set()
