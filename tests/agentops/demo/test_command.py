import socket

import pytest

from tests.agentops.demo.running import RunningDemo

pytestmark = [pytest.mark.processes, pytest.mark.once]


@pytest.mark.slow
def test_a_second_start_keeps_the_logins_and_the_users_changes(tmp_path):
    with RunningDemo(tmp_path, DATABASE_URL=f"sqlite:///{tmp_path}/real.sqlite3") as first:
        logins = first.logins
        assert f"The demo is at {first.url}/admin/" in first.printed
        assert "DATABASE_URL is ignored" in first.printed
    (first.home / "agents" / "support.md").unlink()

    with RunningDemo(tmp_path) as second:
        assert second.logins == logins

    assert list(logins) == ["staff", "reviewer", "operator", "admin", "auditor"]
    assert not (second.home / "agents" / "support.md").exists()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["agentops-demo", "demo.log"]
    assert (first.process.returncode, second.process.returncode) == (0, 0)


def test_the_demo_never_moves_into_a_real_home(tmp_path):
    (tmp_path / "agents").mkdir()

    done = RunningDemo(tmp_path, AGENTOPS_HOME=str(tmp_path)).run_to_its_end()

    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: AGENTOPS_HOME: {tmp_path} is a home, but not the demo's")
    assert [each.name for each in tmp_path.iterdir()] == ["agents"]


def test_a_busy_port_is_named_before_the_home_is_made(tmp_path):
    demo = RunningDemo(tmp_path)
    with socket.create_server(("127.0.0.1", demo.port)):
        done = demo.run_to_its_end()

    assert done.returncode == 1
    assert f"port {demo.port}: Address already in use" in done.stderr
    assert list(tmp_path.iterdir()) == []
