"""docs/existing-django.md and its example."""

import base64
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from agentops.testing import Point, wait_until
from agentops.testing.stack import free_port

pytestmark = pytest.mark.once

PROJECT = Path(__file__).parents[2]
EXAMPLE = PROJECT / "examples" / "billing"


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "billing") / "console"


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


def test_the_guide_quotes_the_example():
    files = [each for each in EXAMPLE.rglob("*") if each.suffix in (".py", ".toml")]
    guide = (PROJECT / "docs" / "existing-django.md").read_text()
    blocks = re.findall(r"(?s)```(?:python|toml)\n(.*?)```", guide)
    assert len(blocks) == 5
    assert [b for b in blocks if not any(b in each.read_text() for each in files)] == []


@pytest.mark.processes
def test_the_application_asks_is_changed_once_and_is_told(stack, home):
    port, settings = free_port(), (EXAMPLE / "console" / "agentops.toml").read_text()
    with (home / "agentops.toml").open("a") as file:
        file.write("\n" + settings.replace(":8001", f":{port}"))
    stack.environment |= {
        "BILLING_TOKEN": "a-token-for-this-test",
        "CALLBACK_SECRET": f"whsec_{base64.b64encode(bytes(range(24))).decode()}",
        "CONSOLE_TOKEN": stack.sam.token,
        "CONSOLE_URL": stack.url,
    }
    program, options = [sys.executable, "manage.py"], {"cwd": home.parent, "env": stack.environment}

    def manage(*arguments):
        return subprocess.check_output([*program, *arguments], text=True, **options).strip()

    def rows(sql):
        with closing(sqlite3.connect(home.parent / "billing.sqlite3")) as database:
            return database.execute(sql).fetchall()

    manage("migrate", "--run-syncdb")
    manage("loaddata", "invoices")
    stack.faults.arm(Point.WRITE_RETURNED)
    with subprocess.Popen([*program, "runserver", "--noreload", str(port)], **options) as server:
        try:
            stack.start_worker()
            stack.start_web()
            wait_until(lambda: is_listening(port), "the application")
            turn = manage("ask_to_write_off", "7", "ticket-1")
            assert manage("ask_to_write_off", "7", "ticket-1") == turn
            [request] = wait_until(lambda: stack.rita.pending(turn), "the request")
            assert request["arguments"] == {"invoice": 7, "body": {"cents": 1250}}
            stack.rita.approve(request)
            wait_until(lambda: rows("SELECT 1 FROM billing_invoice WHERE outcome != ''"), "the end")
        finally:
            server.kill()

    assert "worker_lost" in [each["type"] for each in stack.sam.events(turn)]
    assert stack.sam.turn(turn)["output_text"] == "Harbour Hotel has now had 1250 cents off."
    assert rows("SELECT open_cents, outcome FROM billing_invoice") == [(0, "done")]
    assert rows("SELECT cents FROM billing_writeoff") == [(1250,)]
