"""How soon a large file is previewed, and what its batch costs a turn that is sent by hand."""

import http.client
import io
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import openpyxl

from agentops.testing import Stack, clock
from tests.support.postgres import Postgres

HOME = Path(__file__).parent / "home"
ROWS, ROUNDS, UPLOADS, WARM_UP = 10_000, 60, 5, 3
TARGET_SECONDS = 5
HEADER = ["Order", "Amount", "Due", "Notify", "Note"]
TOOLKIT = """\
from datetime import date
from decimal import Decimal

from toolkits.stopwatch import read

from agentops.sdk import Run, playbook


@playbook
def line(run: Run, order: str, amount: Decimal, due: date, notify: bool, note: str) -> None:
    run.call(read)
"""


def run(folder: Path, rounds: int = ROUNDS, uploads: int = UPLOADS) -> None:
    home = shutil.copytree(HOME, folder / "batches")
    (home / "toolkits" / "lines.py").write_text(TOOLKIT)
    with Postgres(durable=True) as postgres:
        url = postgres.url(postgres.create_database())
        with Stack(home, {"DATABASE_URL": url}) as stack:
            del stack.environment[clock.VARIABLE]
            stack.run("migrate")
            staff = stack.add_user("sam", "staff")
            stack.add_user("rita", "reviewer")  # With none, a write would not wait for approval.
            stack.start_worker()
            stack.start_web()
            for name, content in [("CSV", _csv()), ("XLSX", _xlsx())]:
                timed = [_preview(staff, content) for _ in range(uploads)]
                seconds = statistics.median(each for each, _, _ in timed)
                verdict = "met" if seconds < TARGET_SECONDS else "MISSED"
                print(
                    f"Upload and preview of {ROWS:,} rows, {name:5}{seconds:5.2f} s  "
                    f"target {TARGET_SECONDS}: {verdict}  (median of {uploads})",
                    flush=True,
                )
            _compare(stack, staff, *timed[-1][1:], rounds)


def _compare(stack, staff, batch, digest, rounds):
    alone = [_first_step(stack, staff) for _ in range(WARM_UP + rounds)][WARM_UP:]
    staff.post(f"batches/{batch}/start", seen_digest=digest)
    began = time.monotonic()
    beside = [_first_step(stack, staff) for _ in range(WARM_UP + rounds)][WARM_UP:]
    counts, seconds = staff.get(f"batches/{batch}")["counts"], time.monotonic() - began
    assert counts.get("done"), f"The batch did not move: {counts}"
    assert counts.get("queued"), "The batch ended before the measurement did."
    before, during = statistics.median(alone), statistics.median(beside)
    print(
        f"Submit to first step: {before:.0f} ms alone, {during:.0f} ms during the batch, "
        f"{during / before:.2f}x  (medians of {rounds}; worst {max(alone):.0f} and "
        f"{max(beside):.0f}; the batch ran {counts['done'] / seconds:.1f} rows a second)",
        flush=True,
    )


def _rows():
    for at in range(ROWS):
        due = date(2026, 1, 1) + timedelta(days=at % 700)
        yield f"{at:06}", 10 + at * 0.25, due, "yes" if at % 2 else "no", f"Parcel {at} came late"


def _csv():
    """As a German Excel saves it."""
    lines = [
        [order, f"{amount:.2f}".replace(".", ","), f"{due:%d.%m.%Y}", notify, note]
        for order, amount, due, notify, note in _rows()
    ]
    return "\r\n".join(map(";".join, [HEADER, *lines])).encode("cp1252")


def _xlsx():
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in [HEADER, *_rows()]:
        sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def _preview(staff, content):
    """From the first byte sent to the last row of the preview received."""
    head = b'--cut-here\r\nContent-Disposition: form-data; name="file"; filename="rows"\r\n\r\n'
    headers = {
        "Authorization": f"Bearer {staff.token}",
        "Content-Type": "multipart/form-data; boundary=cut-here",
    }
    body, began = head + content + b"\r\n--cut-here--\r\n", time.monotonic()
    with closing(http.client.HTTPConnection("127.0.0.1", staff.port, timeout=60)) as connection:
        connection.request("POST", "/api/v1/batches/new/line", body, headers)
        batch = json.load(connection.getresponse())["id"]
    preview = staff.get(f"batches/{batch}/preview")
    seconds = time.monotonic() - began
    assert preview["counts"]["good"] == ROWS, preview["counts"]
    return seconds, batch, preview["digest"]


def _first_step(stack, staff):
    submitted = time.time()
    turn = staff.submit("job")
    time.sleep(random.uniform(0.3, 0.55))  # Our polling must not compete with the workers.
    read = stack.wait_for_status(staff, turn, "awaiting_approval")["items"][0]
    return (read["result"] - submitted) * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="agentops-bench-") as scratch:
        run(Path(scratch), *map(int, sys.argv[1:]))
