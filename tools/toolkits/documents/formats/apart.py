"""Running `program`, and hearing it out."""

import json
import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from tools.toolkits.documents.errors import Unreadable
from tools.toolkits.documents.formats.text import Part, Parts, Reading

PROGRAM = [sys.executable, "-P", "-m", "tools.toolkits.documents.formats.program"]
_INHERITED = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH")  # And so none of our credentials.
_TICK_SECONDS = 0.1


def read_apart(kind: str, content: bytes, notes: list[str], reading: Reading) -> Parts:
    seconds, most = reading.settings.file_seconds, reading.settings.file_characters
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    with subprocess.Popen(
        [*PROGRAM, kind, str(seconds), str(most)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as process:
        assert process.stdin
        assert process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(content)
            for message in map(json.loads, _lines(process.stdout, reading.stop_if_told)):
                if "refusal" in message:
                    raise Unreadable(message["refusal"])
                if "note" in message:
                    notes.append(message["note"])
                    continue
                yield Part(message["text"], message.get("page"))
                reading.progress(message.get("page", 1), message.get("pages", 1))
            _check_ending(process.wait(), seconds)
        finally:
            process.kill()


def _lines(pipe: IO[bytes], tick: Callable[[], None]) -> Iterator[bytearray]:
    pending = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while True:
            tick()
            if not selector.select(_TICK_SECONDS):
                continue
            if not (chunk := os.read(pipe.fileno(), 2**16)):
                return
            pending += chunk
            if b"\n" in chunk:
                *whole, pending = pending.split(b"\n")
                yield from whole


def _check_ending(status: int, seconds: int) -> None:
    if status == -signal.SIGALRM:
        raise Unreadable(f"Reading it took more than {seconds} s (documents.file_seconds).")
    if status:
        raise Unreadable("Its reader crashed or ran out of memory. It is damaged, or too complex.")
