import os
import re
import select
import signal
import socket

import pytest

from agentops.drill.catalogue import DRILLS
from agentops.testing import Stack, wait_until
from tests.agentops.commands.family import family_of, kill, living
from tests.agentops.drill.running import Drilling
from tests.packaging.installing import build_wheel, install

pytestmark = [pytest.mark.processes, pytest.mark.once]


@pytest.mark.timeout(600)
def test_every_drill_passes_from_a_wheel_and_touches_nothing_of_the_users(tmp_path):
    program = install(build_wheel(tmp_path / "dist"), tmp_path / "installed")
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        address = f"http://127.0.0.1:{theirs.getsockname()[1]}"
        drilling = Drilling(
            tmp_path,
            program=[program],
            AGENTOPS_HOME=str(tmp_path / "cwd"),
            DATABASE_URL=f"sqlite:///{tmp_path}/cwd/real.sqlite3",
            ANTHROPIC_API_KEY="the-users-own",
            ANTHROPIC_BASE_URL=address,
            http_proxy=address,
            no_proxy="",
            NO_PROXY="",
        )
        (drilling.cwd / "agentops.toml").write_text("not even TOML")
        (drilling.cwd / "tools.py").write_text("raise SystemExit('shadowed')")

        assert drilling.run() == 0
        assert select.select([theirs], [], [], 0)[0] == []

    assert list(drilling.marks.values()) == ["PASS"] * 8
    assert set(drilling.answers.values()) == {"YES"}
    assert sorted(each.name for each in drilling.cwd.iterdir()) == ["agentops.toml", "tools.py"]
    assert drilling.left_behind == []


@pytest.mark.slow
def test_one_drill_runs_by_name_and_its_home_can_be_kept(tmp_path):
    drilling = Drilling(tmp_path)

    assert drilling.run("duplicate-request", "--keep") == 0

    assert drilling.marks == {"duplicate-request": "PASS"}
    assert (drilling.answers["action"], drilling.answers["pause"]) == ("YES", "NOT TESTED")
    [home] = drilling.left_behind
    assert f"AGENTOPS_HOME={home} " in drilling.printed
    password = re.search(r"the password (\w+)", drilling.words)[1]
    script = f"print(User.objects.get(username='olga').check_password({password!r}))"
    assert Stack(home).run("shell", "--command", script).stdout.split()[-1] == "True"


def test_the_list_names_every_drill_and_runs_none(tmp_path):
    drilling = Drilling(tmp_path)
    assert drilling.run("--list") == 0
    assert [line.split()[0] for line in drilling.printed.splitlines()] == list(DRILLS)
    assert (drilling.left_behind, list(drilling.cwd.iterdir())) == ([], [])


def test_a_mistyped_name_is_refused_before_anything_starts(tmp_path):
    drilling = Drilling(tmp_path)
    assert drilling.run("kill-after-write", "rotate-keys") == 2
    assert drilling.words.endswith("There is no drill 'rotate-keys'. Did you mean 'rotate-key'?")
    assert "Starting" not in drilling.printed


@pytest.mark.slow
def test_a_home_that_cannot_start_is_a_sentence_and_is_removed(tmp_path):
    drilling = Drilling(tmp_path)
    drilling.sabotage("raise RuntimeError('No such luck.')")
    assert drilling.run() == 1
    assert "The scratch home did not start." in drilling.words
    assert "No such luck." in drilling.words
    assert ("Traceback" in drilling.printed, drilling.left_behind) == (False, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
@pytest.mark.slow
def test_a_drill_that_is_stopped_leaves_no_process(tmp_path, number):
    drilling = Drilling(tmp_path)
    with drilling.started("duplicate-request", "late-approval") as process:
        wait_until(lambda: drilling.marks, "the first drill", seconds=120)
        family = family_of(process)
        try:
            os.killpg(process.pid, number)
            status = process.wait(60)
            wait_until(lambda: not living(family), "every process to end")
        finally:
            kill(family)

    assert len(family) > 1
    if number == signal.SIGINT:
        assert (status, drilling.left_behind, "Traceback" in drilling.printed) == (130, [], False)
