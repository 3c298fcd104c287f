import io
import json
import os
import pty
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.core.management import call_command

from agentops.terminal import following
from agentops.terminal.display import Display
from agentops.terminal.report import KEYS, Result
from agentops.testing import Point, Reply, Stack, call, text, wait_until
from agentops.testing.stack import COMMAND
from approvals.models import User
from approvals.people.accounts import set_roles
from tests.packaging.installing import PROJECT
from tests.support.engine import LONG_AGO
from turns.actions.reject import reject
from turns.engine.leases import claim
from turns.models import AgentTurn, Upload

TOOLKIT = '''
import os, signal, subprocess, time
from pathlib import Path
from pydantic import BaseModel
from agentops.sdk import File, Run, SecretStr, Task, ToolContext, ToolError, playbook, tool

HOME = Path(__file__).parents[1]

class Address(BaseModel):
    city: str
    floor: int = 0

@playbook
def echo(
    run: Run, code: str = "", count: int = 0, urgent: bool = False, sizes: list[int] = [],
    to: Address | None = None, form: File | None = None, key: SecretStr | None = None,
) -> list:
    return [code, count, urgent, sizes, to, form and form.read().decode(), run.message]

@tool(summary="Stamp {mark}")
def stamp(mark: str, signals: list[int] = [], until: str = "") -> str:
    """Stamp."""
    with (HOME / "stamps").open("a") as file:
        file.write(mark + "\\n")
    for number in signals:
        os.kill(os.getpid(), number)
    while until and not (HOME / until).exists():
        time.sleep(0.02)
    return "Stamped."

@tool(summary="Shout \\x1b[2J[bold]{words}", mode="safe_readonly")
def shout(words: str, by_child: bool = False) -> str:
    """Shout."""
    print("\\x1b]0;printed\\x07")
    if by_child:
        subprocess.run(["echo", "from a child"])
        return words
    raise ToolError("\\x1b[31m[red]refused\\n+ Finished: forged")

@playbook
def stamping(run: Run, signals: list[int] = [], until: str = "") -> str:
    run.call(stamp, mark="free-1", signals=signals, until=until)
    run.call(stamp, mark="free-2")
    return "Both stamped."

@playbook
def noisy(run: Run) -> str:
    return run.call(shout, words="Heard.", by_child=True)

@playbook
def asker(run: Run) -> str:
    return run.ask("Which colour?")

@playbook
def delegator(run: Run) -> list:
    return run.tasks([Task(echo), Task(asker)])

@playbook
def sleeper(run: Run, seconds: float) -> str:
    run.sleep(seconds)
    return "Awake."
'''
RULE = """
[[rules]]
name = "Stamps are free"
tool = "stamp"
effect = "allow"
"""
REFUND = ["refund", "-i", "order_id=7", "-i", "amount=20.00"]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def furnish(home):
    for folder in ("toolkits", "agents", "roles"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    (home / "toolkits/desk.py").write_text(TOOLKIT)
    (home / "agents/crier.md").write_text("---\ntools: [shout]\n---\nCry.")
    (home / "roles/terse.md").write_text("Be terse.")
    (home / "agentops.toml").write_text(RULE)
    return home


@pytest.fixture
def home(home):
    return furnish(home)


@pytest.fixture
def run(engine, monkeypatch):
    # This test's database is migrated, and checking that takes longer than most turns.
    monkeypatch.setattr("agentops.management.commands.run.migrate_if_new", lambda: None)
    monkeypatch.setenv("AGENTOPS_USER", "sam")

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        out, err = io.StringIO(), io.StringIO()
        with pytest.raises(SystemExit) as leaving:
            call_command("run", *map(str, arguments), stdout=out, stderr=err)
        return Ran(leaving.value.code, out.getvalue(), err.getvalue())

    return run


def stamps(home):
    return (home / "stamps").read_text().split() if (home / "stamps").exists() else []


def when_it_idles(monkeypatch, act):
    """In place of the pause between two looks."""
    monkeypatch.setattr(following, "sleep", lambda seconds: act())


def test_a_turn_that_waits_names_who_and_where_and_is_picked_up_later(run, engine, outside):
    left = run(*REFUND)
    turn = AgentTurn.objects.get()
    assert (left.code, left.out) == (3, "")
    assert "Refund 20.00 on order 7\n  Who can approve: rita\n" in left.err
    assert f"http://127.0.0.1:8000/admin/requests/{engine.request(turn).pk}/" in left.err

    engine.work = lambda *turns: None
    engine.approve(turn)
    again = run(*re.search(r"agentops run (.*)", left.err)[1].split())

    assert (again.code, again.out) == (0, "Refunded 20.00 to Kim\n")
    assert "+ Approved (rita): Refund 20.00 on order 7" in again.err
    assert outside.refunds == [("7", "20.00")]


def test_a_polite_no_is_no_success_and_wait_sees_the_decision(run, engine, rita, monkeypatch):
    def say_no():
        request = engine.request(AgentTurn.objects.get())
        reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Too late")

    when_it_idles(monkeypatch, say_no)
    ran = run(*REFUND, "--wait", "--json")

    assert (ran.code, ran.json["result"], ran.json["outcome"]) == (4, "not_done", "declined")
    assert ran.json["output_text"] == "Not refunded: Too late"
    assert [each["status"] for each in ran.json["calls"]] == ["committed", "rejected"]
    assert "Who can approve: rita" in ran.err


def test_a_task_that_waits_and_a_turn_ahead_in_the_session_are_reported(run):
    first = run("delegator", "--session", "s", "--json")
    behind = run("delegator", "--session", "s", "--json")

    [need] = first.json["waiting_for"]
    assert (first.code, need["kind"], need["people"]) == (3, "answer", ["sam"])
    assert AgentTurn.objects.get(pk=need["turn"]).parent_id is not None
    assert "? [2] Began to wait: Which colour?" in first.err
    assert (behind.code, behind.json["status"]) == (3, "created")
    assert behind.json["waiting_for"] == [need]
    assert run("--turn", need["turn"], "--json").json["id"] == first.json["id"]


def test_the_json_has_the_same_keys_however_it_ends(run):
    ends = [
        run("echo", "--json"),
        run("refund", "-i", "order_id=missing", "-i", "amount=1", "--json"),
        run("refund", "--json"),
        run("sleeper", "-i", "seconds=3600", "--timeout", "0.3", "--json"),
    ]
    assert [(each.code, each.json["exit_code"]) for each in ends] == [(n, n) for n in (0, 1, 2, 5)]
    assert {tuple(each.json) for each in ends} == {KEYS}
    assert "There is no such order." in ends[1].json["error"]
    assert "There is no such order." in ends[1].err
    guide = (PROJECT / "docs/terminal.md").read_text()
    assert [key for key in KEYS if f"`{key}`" not in guide] == []
    assert [each for each in Result if f"| {each} | `{each.name.lower()}` |" not in guide] == []


def test_a_short_timer_is_waited_out(run):
    assert run("sleeper", "-i", "seconds=0.1").out == "Awake.\n"


def test_values_are_read_as_their_fields_ask(run, tmp_path):
    (form := tmp_path / "form.txt").write_text("Filled in")
    pairs = ["code=007=x", "urgent=yes", "sizes=1", "sizes=2", "to.floor=3", f"form={form}"]
    given = json.dumps({"code": "replaced", "count": 5, "to": {"city": "Oslo"}}).encode("utf-16")

    ran = run("echo", "--input-file", "-", *(f"-i{each}" for each in pairs), "Hi", stdin=given)

    assert ran.json == ["007=x", 5, True, [1, 2], {"city": "Oslo", "floor": 3}, "Filled in", "Hi"]
    piped = run("echo", "-", "-i", "sizes=[4, 5]", stdin="Héllo\n".encode())
    assert (piped.json[3], piped.json[-1]) == ([4, 5], "Héllo")


def test_bad_input_says_what_is_wrong_and_leaves_nothing(run, tmp_path, rita):
    (form := tmp_path / "form.txt").write_text("[1]")
    for arguments, words in [
        ([], "Name an agent"),
        (["ecoh"], "Did you mean 'echo'?"),
        (["echo", "-i", "count"], "NAME=VALUE"),
        (["echo", "-i", f"form={form}", "-i", "count=many"], "count: Input should be a valid"),
        (["echo", "-i", "cuont=1"], "Did you mean 'count'?"),
        (["echo", "-i", "code=a", "-i", "code=b"], "code: It is given twice"),
        (["echo", "-i", "code=a", "-i", "code.x=b"], "no group of fields"),
        (["echo", "-i", "code=\udcff"], "code: "),
        (["echo", "-i", "to={"], "to: This is not valid JSON"),
        (["echo", "-i", f"form={tmp_path}"], "Is a directory"),
        (["echo", "--input-file", form], "must hold one JSON object"),
        (["echo", "--input-file", tmp_path / "gone"], "No such file"),
        (["echo", "--attach", form], "--input NAME=PATH"),
        (["echo", "-", "--input-file", "-"], "not both"),
        (["echo", "--as", "smam"], "Did you mean 'sam'?"),
        (["echo", "--as", "rita"], "You need the staff role"),
        (["echo", "--turn", "0123abcd"], "takes no agent"),
        (["--turn", "0123abcd"], "no such turn"),
        (["--turn", "last"], "a turn's id"),
        (["crier"], "Say what the agent should do"),
    ]:
        ran = run(*arguments)
        assert (ran.code, ran.out, words in ran.err) == (2, "", True), (arguments, ran.err)
    assert (AgentTurn.objects.count(), Upload.objects.count()) == (0, 0)


def test_a_repeated_key_finds_the_first_turn(run, home, tmp_path):
    (form := tmp_path / "form.txt").write_text("Filled in")
    assert {run("stamping", "--idempotency-key", "k").out for _ in "12"} == {"Both stamped.\n"}
    assert {run("echo", f"-iform={form}", "--idempotency-key", "f").code for _ in "12"} == {0}
    assert "already used" in run("echo", "--idempotency-key", "f").err
    assert stamps(home) == ["free-1", "free-2"]
    assert (AgentTurn.objects.count(), Upload.objects.count()) == (2, 0)


def test_nobody_asks_anonymously_once_someone_could_approve(run, rita, monkeypatch):
    monkeypatch.delenv("AGENTOPS_USER")
    refused = run(*REFUND)
    assert (refused.code, "--as USER" in refused.err, "sam" in refused.err) == (2, True, True)

    set_roles(rita, [])
    stranded = run(*REFUND)
    account = User.objects.get(username="terminal")
    assert (stranded.code, "Nobody can yet. Add a reviewer" in stranded.err) == (3, True)
    assert (account.roles, account.has_usable_password()) == ({"staff"}, False)

    set_roles(account, ["staff", "admin"])
    assert run("echo").code == 2


def test_the_model_gets_the_role_the_attachment_and_the_session(run, model, tmp_path):
    (note := tmp_path / "note.txt").write_text("From the file")
    model.script("One.", "Two.")
    run("crier", "First", "--attach", note, "--session", "s")
    assert run("crier", "Second", "--session", "s", "--role", "terse").out == "Two.\n"
    assert "From the file" in json.dumps(model.requests[1]["messages"])
    assert "Be terse." in json.dumps(model.requests[1]["system"])


def test_text_from_models_and_tools_stays_text(run, model):
    answer = "\x1b[2J[link=x]Done\u202e\r\x9b 👩‍💻"
    model.script([text("[red]\x1b[1mLoud"), call("shout", {"words": "hey"})], answer)

    ran = run("crier", "Go")

    assert not re.search("[\x1b\x07\x9b\r\u202e]", ran.out + ran.err)
    assert ran.out == "⟨U+001B⟩[2J[link=x]Done⟨U+202E⟩⟨U+000D⟩⟨U+009B⟩ 👩‍💻\n"
    for shown in ("| [red]⟨U+001B⟩[1mLoud", "[bold]hey", "[red]refused + Finished", "0;printed"):
        assert shown in ran.err
    exact = run("--turn", AgentTurn.objects.get().pk, "--json")
    assert (exact.out.isascii(), exact.json["output_text"]) == (True, answer)


def test_text_is_shown_while_the_model_is_still_writing(transactional_db, run, model, monkeypatch):
    shown, write = threading.Event(), Display.write

    def notice(display, line):
        write(display, line)
        if "First line" in line.plain and not AgentTurn.objects.get().has_ended:
            shown.set()

    monkeypatch.setattr(Display, "write", notice)
    model.script(Reply([text("First line\nSecond line")], hold=shown))
    ran = run("crier", "Go", "--timeout", "30")
    assert (ran.code, ran.err.count("| First line\n| Second line\n")) == (0, 1)


@pytest.mark.parametrize(
    ("number", "status", "words"),
    [(signal.SIGINT, "cancelled", "Cancelling"), (signal.SIGTERM, "planned", "not cancelled")],
)
def test_a_signal_lets_the_write_finish_and_starts_no_other(run, home, number, status, words):
    ran = run("stamping", f"-isignals={number}", "--json")

    assert (ran.code, ran.json["status"], words in ran.err) == (130, status, True)
    assert (ran.json["calls"][0]["status"], stamps(home)) == ("committed", ["free-1"])
    run("--turn", ran.json["id"])
    assert stamps(home) == ["free-1", "free-2"][: 1 + (status == "planned")]


def test_ctrl_c_interrupts_a_model_that_is_still_writing(run, model):
    never = threading.Event()

    def press_ctrl_c(request):
        os.kill(os.getpid(), signal.SIGINT)
        return Reply([text("And so on")], hold=never)

    model.otherwise = press_ctrl_c
    ran = run("crier", "Go", "--json")
    never.set()
    assert (ran.code, ran.json["status"]) == (130, "cancelled")
    assert AgentTurn.objects.get().items.get().status == "cancelled"


def test_ctrl_c_leaves_a_request_with_its_reviewers(run, engine, monkeypatch):
    when_it_idles(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    ran = run(*REFUND, "--wait")
    assert (ran.code, "Stopped following" in ran.err) == (130, True)
    assert engine.pending(AgentTurn.objects.get())


def test_a_live_workers_turn_is_watched_until_its_lease_lapses(run, engine, monkeypatch):
    turn, seen = engine.submit("echo"), []
    claim()
    AgentTurn.objects.update(lease_owner="another-machine/1")

    def lapse():
        seen.append(AgentTurn.objects.get().lease_owner)
        AgentTurn.objects.update(lease_expires_at=LONG_AGO)

    when_it_idles(monkeypatch, lapse)
    assert (run("--turn", turn.reference).code, seen) == (0, ["another-machine/1"])


@pytest.fixture
def fresh(tmp_path):
    with Stack(furnish(tmp_path / "fresh")) as stack:
        yield stack


@pytest.mark.once
@pytest.mark.processes
def test_a_fresh_home_runs_and_a_killed_run_is_taken_over_without_a_second_write(fresh):
    fresh.faults.arm(Point.WRITE_STORED)
    same = ["run", "stamping", "--idempotency-key", "k"]
    assert fresh.run(*same, check=False).returncode == -signal.SIGKILL
    again = fresh.run(*same)
    assert (again.stdout, stamps(fresh.home)) == ("Both stamped.\n", ["free-1", "free-2"])
    assert "! The worker was lost" in again.stderr

    noisy = fresh.run("run", "noisy")
    assert (noisy.stdout, "from a child" in noisy.stderr) == ("Heard.\n", True)


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.processes
def test_on_a_terminal_a_second_ctrl_c_leaves_a_write_that_is_then_not_repeated(fresh):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "run", "stamping", "-i", "until=never", "--json"],
        env=fresh.environment | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=theirs,
    )
    os.close(theirs)
    screen = bytearray()

    def shows(words):
        with suppress(OSError):
            screen.extend(os.read(ours, 65536))
        return words in screen

    try:
        wait_until(lambda: shows(b"free-1") and stamps(fresh.home))
        process.send_signal(signal.SIGINT)
        wait_until(lambda: shows(b"A write has begun"))
        process.send_signal(signal.SIGINT)
        wait_until(lambda: shows(b"Pick it up"))
        left = json.loads(process.communicate(timeout=60)[0])
    finally:
        process.kill()
        os.close(ours)

    assert process.returncode == 130
    assert screen.rindex(b"\x1b[?25h") > screen.rindex(b"\x1b[?25l")  # The cursor is back.
    after = json.loads(fresh.run("run", "--turn", left["id"], "--json", check=False).stdout)
    assert (after["status"], after["outcome"]) == ("cancelled", "unknown")
    assert stamps(fresh.home) == ["free-1"]


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.processes
def test_beside_a_worker_each_write_runs_once_and_a_broken_home_is_bad_input(fresh):
    fresh.run("migrate")
    fresh.start_worker()
    wait_until(lambda: "Starting" in fresh.log)
    assert {fresh.run("run", "stamping").stdout for _ in "123"} == {"Both stamped.\n"}
    assert stamps(fresh.home) == ["free-1", "free-2"] * 3

    Path(fresh.home, "agentops.toml").write_text("not toml")
    assert fresh.run("run", "stamping", check=False).returncode == 2
