import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from agentops.testing.stack import COMMAND, free_port, wait_until
from tools.workspaces.errors import Vanished

pytestmark = pytest.mark.once

TOKEN = "a-token-for-the-command-0123456789"


def test_it_says_why_it_cannot_start(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "agentops.toml").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        usual = ["--root", str(tmp_path), "--port", str(taken.getsockname()[1])]
        for token, options, words in [
            ("", [], "Set AGENTOPS_SANDBOX_TOKEN"),
            ("short", [], "16 or more"),
            (TOKEN, ["--root", str(tmp_path / "none")], "--root: There is no folder"),
            (TOKEN, ["--root", str(home)], "agentops.toml"),
            (TOKEN, ["--deny", "../a"], "--deny: .* leaves"),
            (TOKEN, ["--memory-mb", "0"], "--memory-mb: "),
            (TOKEN, ["--read-only", str(tmp_path / "none")], "--read-only: "),
            (TOKEN, [], "Cannot listen"),
        ]:
            monkeypatch.setenv("AGENTOPS_SANDBOX_TOKEN", token)
            with pytest.raises(CommandError, match=words):
                call_command("sandbox-serve", *usual, *options)


@pytest.mark.slow
@pytest.mark.processes
def test_it_needs_no_home_and_ends_its_commands_on_sigterm(tmp_path, work_in):
    port = free_port()
    server = SimpleNamespace(url=f"http://127.0.0.1:{port}", token=TOKEN)
    env = {"PATH": os.environ["PATH"], "AGENTOPS_SANDBOX_TOKEN": TOKEN}
    (root := tmp_path / "root").mkdir()
    command = [*COMMAND, "sandbox-serve", "--root", "root", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as process:
        try:
            assert server.url in process.stdout.readline().decode()
            remote = work_in(server)
            assert TOKEN not in remote.exec("env; cat /proc/*/environ").stdout
            with ThreadPoolExecutor() as pool:
                running = pool.submit(remote.exec, "touch begun; sleep 60")
                wait_until((root / "begun").exists)
                process.terminate()
            with pytest.raises(Vanished, match="shut down"):
                running.result()
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == [root]
