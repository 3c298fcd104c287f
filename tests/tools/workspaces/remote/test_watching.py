import subprocess

import pytest

from tests.tools.workspaces.local.folders import is_running, nap, wait_until
from tools.workspaces.by_shell.commands import Command
from tools.workspaces.paths import Denials

pytestmark = pytest.mark.once


def test_a_command_ends_with_its_script_though_nobody_reaps_that(tmp_path):
    script = Command(sleep := nap(), ".", {}, 35).script(Denials())
    with subprocess.Popen(["/bin/sh", "-c", script], cwd=tmp_path) as process:
        wait_until(lambda: is_running(sleep))
        process.kill()
        wait_until(lambda: not is_running(sleep))
