import os
import signal
import socket

import pytest

from agentops.testing import Stack, wait_until
from tests.agentops.commands.family import family_of, kill, living

pytestmark = pytest.mark.processes

READY = "Press Ctrl+C to stop."
SLOW_TOOLKIT = '''
from django.conf import settings

from agentops.sdk import Run, playbook, tool
from agentops.testing import wait_until


@tool(mode="safe_readonly", timeout=170)
def linger() -> str:
    """Run until the test says otherwise."""
    (settings.HOME / "started").touch()
    wait_until((settings.HOME / "released").exists, seconds=170)
    (settings.HOME / "finished").touch()
    return "Finished."


@playbook
def slow(run: Run) -> str:
    return run.call(linger)
'''


@pytest.fixture
def start_up():
    """Start `up`, and return it with all its processes once the workers are there."""
    started = []

    def start(stack, workers=2):
        announcements = stack.log.count(READY)
        up = stack.start("up", f"--port={stack.port}")
        wait_until(lambda: stack.log.count(READY) > announcements or up.poll() is not None, "up")
        assert up.poll() is None, stack.log
        # Besides the workers: up, web, the watchdog and the sentinel.
        wait_until(lambda: len(family_of(up)) >= workers + 4, "the workers")
        family = family_of(up)
        started.extend(family)
        return up, family

    yield start
    kill(started)


@pytest.fixture
def busy(stack, start_up):
    """`up` and its processes, in the middle of a step."""
    (stack.home / "toolkits" / "slow.py").write_text(SLOW_TOOLKIT)
    with (stack.home / "agentops.toml").open("a") as config:
        config.write("drain_seconds = 600\n")
    up, family = start_up(stack)
    stack.sam.submit("slow")
    wait_until((stack.home / "started").exists, "the step to start")
    return up, family


def half(family, name):
    return next(each for each in family if name in each.cmdline())


def test_up_runs_the_job_and_ctrl_c_ends_every_process(stack, start_up, outside):
    up, family = start_up(stack)
    turn = stack.sam.submit("refund", order_id="1042", amount="40")
    stack.wait_for_status(stack.sam, turn, "awaiting_approval")
    stack.rita.approve(stack.rita.pending(turn)[0])
    stack.wait_for_status(stack.sam, turn, "completed")

    os.killpg(up.pid, signal.SIGINT)  # A terminal signals the whole group.

    assert (up.wait(60), living(family)) == (0, [])
    assert outside.refunds == [("1042", "40")]
    assert "Traceback" not in stack.log


@pytest.mark.parametrize(
    ("number", "status"),
    [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGKILL, -9)],
    ids=["ctrl-c", "sigterm", "closed-terminal", "sigkill"],
)
@pytest.mark.once
def test_however_up_ends_a_running_step_finishes_and_nothing_stays(stack, busy, number, status):
    up, family = busy
    web = half(family, "web")

    os.killpg(up.pid, number)
    wait_until(lambda: "Stopping once" in stack.log and not living([web]), "the stop to begin")
    (stack.home / "released").touch()

    assert up.wait(60) == status
    wait_until(lambda: not living(family), "every process to end")
    assert (stack.home / "finished").exists()


@pytest.mark.once
def test_a_second_ctrl_c_does_not_wait_for_the_step(stack, busy):
    up, family = busy
    os.killpg(up.pid, signal.SIGINT)
    wait_until(lambda: "Stopping once" in stack.log, "the stop to begin")

    os.killpg(up.pid, signal.SIGINT)

    assert (up.wait(60), living(family)) == (0, [])
    assert not (stack.home / "finished").exists()


@pytest.mark.parametrize("name", ["web", "worker"])
@pytest.mark.once
def test_when_one_half_dies_up_stops_the_other_and_fails(stack, start_up, name):
    up, family = start_up(stack)

    half(family, name).kill()

    assert (up.wait(60), living(family)) == (1, [])
    assert f"The {name} process was killed by signal 9, so all was stopped." in stack.log


@pytest.mark.once
def test_up_migrates_an_empty_home_and_says_how_to_add_a_person(tmp_path, start_up, monkeypatch):
    (tmp_path / "agentops.toml").write_text("[workers]\nprocesses = 1\n")
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "__init__.py").write_text("raise SystemExit('It shadowed ours.')")
    monkeypatch.chdir(tmp_path)
    with Stack(tmp_path) as stack:
        start_up(stack, workers=1)
        assert "Nobody can log in yet" in stack.log
        assert stack.add_user("first", "operator").get("turns")["results"] == []


@pytest.mark.once
def test_a_busy_port_is_named_before_anything_is_migrated(tmp_path):
    stack = Stack(tmp_path)
    with socket.create_server(("127.0.0.1", stack.port)):
        done = stack.run("up", f"--port={stack.port}", check=False)

    assert done.returncode == 1
    [message] = done.stderr.splitlines()
    assert f"port {stack.port}: Address already in use. Try another --port" in message
    assert not (tmp_path / "var" / "agentops.sqlite3").exists()


@pytest.mark.parametrize(
    ("file", "text", "arguments", "message"),
    [
        ("toolkits/a.py", "x = 1\n1 / 0\n", [], "toolkits/a.py, line 2: ZeroDivisionError"),
        ("agentops.toml", "[workers]\nproceses = 1", [], "Did you mean 'processes'?"),
        ("agentops.toml", "", ["--port=70000"], "use a number from 1 to 65535"),
        ("agentops.toml", "", ["--demo"], "This is not the demo's home."),
    ],
)
@pytest.mark.once
def test_a_bad_start_names_its_cause_and_makes_no_database(
    tmp_path, file, text, arguments, message
):
    (tmp_path / "toolkits").mkdir()
    (tmp_path / file).write_text(text)
    stack = Stack(tmp_path)

    done = stack.run("up", f"--port={stack.port}", *arguments, check=False)

    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "var" / "agentops.sqlite3").exists()
