"""What it takes to read a 500-page PDF: the peak memory of the worker, and of its reader."""

import json
import random
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from agentops.testing import Stack
from tests.tools.toolkits.documents.samples import pdf
from tools.toolkits.documents.formats.apart import PROGRAM

PAGES, LINES, WORDS, TARGET_MB = 500, 62, 13, 300
CONFIG = """\
[workers]
processes = 1

[documents]
folders = { papers = "papers" }
"""
PLAYBOOK = """
from agentops.sdk import Run, playbook


@playbook
def read_all(run: Run) -> dict:
    read = run.call("read_document", path="papers/long.pdf", length=10**9)
    return read | {"text": read["text"][-100:]}
"""


def run(folder: Path) -> None:
    home = folder / "documents"
    for name in ("papers", "toolkits"):
        (home / name).mkdir(parents=True)
    (home / "agentops.toml").write_text(CONFIG)
    (home / "toolkits/reading.py").write_text(PLAYBOOK)
    (home / "papers/long.pdf").write_bytes(pdf(*map(_page, range(1, PAGES + 1))))
    with Stack(home) as stack:
        stack.run("migrate")
        staff = stack.add_user("sam", "staff")
        stack.start_web()
        workers = psutil.Process(stack.start_worker().pid)
        turn = staff.submit("read_all")
        worker, reader, seconds = _watch(workers)
        read = json.loads(stack.wait_for_status(staff, turn, "completed")["output_text"])
        worker_mb = _peak(worker)
    assert read["text"].endswith(f"End of page {PAGES}"), read
    total = worker_mb + reader
    print(
        f"A PDF of {read['pages']} pages and {read['words']:,} words, read whole: {total:.0f} MB  "
        f"target {TARGET_MB}: {'met' if total < TARGET_MB else 'MISSED'}  (peak RSS of the worker "
        f"{worker_mb:.0f} and of its reader {reader:.0f}; parsed in {seconds:.1f} s)",
        flush=True,
    )


def _page(number):
    chance = random.Random(number)

    def word():
        return "".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 10)))

    lines = (" ".join(word() for _ in range(WORDS)) for _ in range(LINES))
    return "\n".join([*lines, f"End of page {number}"])


def _watch(workers):
    """The worker that starts a reader, that reader's peak, and the seconds for which it lived."""
    give_up = time.monotonic() + 120
    while not (reader := _reader_under(workers)):
        assert time.monotonic() < give_up, "No reader was started."
        time.sleep(0.01)
    worker, began, peak = reader.parent(), time.monotonic(), 0
    while latest := _peak(reader):
        peak = latest
        time.sleep(0.005)
    return worker, peak, time.monotonic() - began


def _reader_under(workers):
    for child in workers.children(recursive=True):
        with suppress(psutil.Error):
            if PROGRAM[-1] in child.cmdline():
                return child
    return None


def _peak(process):
    """The kernel's own high-water mark in megabytes, or 0 once the process has ended."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    return 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
        run(Path(scratch))
