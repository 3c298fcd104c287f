"""smtplib times each read, and takes any number of lines. These bound an answer as a whole."""

import smtplib
import time
from typing import Any

MOST_LINES = 1000


class Smtp(smtplib.SMTP):
    def getreply(self) -> tuple[int, bytes]:
        if self.file is None and self.sock:
            self.file = self.sock.makefile("rb")
        file, seconds = self.file, self.sock.gettimeout() if self.sock else None
        self.file = _Answer(file, seconds)
        try:
            return super().getreply()
        finally:
            self.file = self.file and file  # After a failure, it has been closed and dropped.


class SmtpOverTls(Smtp, smtplib.SMTP_SSL):
    pass


class _Answer:
    def __init__(self, file: Any, seconds: float | None) -> None:
        self._file, self._lines = file, 0
        self._deadline = time.monotonic() + (seconds or float("inf"))
        self.close = file.close

    def readline(self, most: int) -> bytes:
        self._lines += 1
        if self._lines > MOST_LINES or time.monotonic() > self._deadline:
            raise TimeoutError("Its answer did not end.")
        line: bytes = self._file.readline(most)
        return line
