import os
import re
import subprocess
import sys

import pytest

from agentops.management.commands.init import STARTER
from agentops.management.scaffold import write_home
from agentops.testing import Point
from agentops.testing.stack import NOT_INHERITED
from tests.packaging.installing import PROJECT

pytestmark = pytest.mark.once

GUIDE = (PROJECT / "docs" / "testing.md").read_text()


@pytest.mark.processes
def test_the_guides_example_passes_in_a_starter_home(tmp_path):
    home = tmp_path / "office"
    write_home(home, STARTER)
    [example] = re.findall(r"(?s)```python\n(.*?)```", GUIDE)
    (home / "tests").mkdir()
    (home / "tests" / "test_notices.py").write_text(example)

    done = subprocess.run(
        [sys.executable, "-m", "pytest", f"--basetemp={tmp_path / 'runs'}"],
        cwd=home,
        env={name: each for name, each in os.environ.items() if not name.startswith(NOT_INHERITED)},
        capture_output=True,
        text=True,
    )

    assert "1 passed" in done.stdout, done.stdout + done.stderr
    assert not (home / "var").exists()


def test_the_guide_explains_every_fault_point():
    assert [point.name for point in Point if f"`{point.name}`" not in GUIDE] == []
