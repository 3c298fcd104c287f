import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentops.management.commands.init import STARTER
from agentops.management.scaffold import write_home
from agentops.pytest_plugin import _find_home, _other_settings
from agentops.testing import Point, ScriptedModel
from agentops.testing.stack import NOT_INHERITED
from tests.packaging.installing import PROJECT

pytestmark = pytest.mark.once

GUIDE = (PROJECT / "docs" / "testing.md").read_text()
OFFICE = Path(__file__).parent / "office"


def run_python(folder, *arguments, **environment):
    usual = {name: each for name, each in os.environ.items() if not name.startswith(NOT_INHERITED)}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=usual | environment,
        capture_output=True,
        text=True,
    )
    return done.stdout + done.stderr


@pytest.fixture
def home(tmp_path):
    """The starter home, with the guide's examples in the files that they name."""
    write_home(home := tmp_path / "office", STARTER)
    for example in re.findall(r"(?s)```(?:python|toml)\n(.*?)```", GUIDE):
        with (home / example.split()[1]).open("a") as file:
            file.write(example)
    return home


@pytest.fixture
def run_tests(home, tmp_path):
    """In a home and a shell that name a real database, model and channel. None may be touched."""
    shutil.copytree(OFFICE, home, dirs_exist_ok=True)
    (home / "tests/check_fixtures.py").rename(home / "tests/test_fixtures.py")
    (home / "var").mkdir()
    (home / "var/precious").touch()
    with ScriptedModel(api_key="real") as real:
        config = (home / "agentops.toml").read_text() + (OFFICE / "settings.toml").read_text()
        config = config.replace("anthropic]\n", 'anthropic]\nbase_url = "REAL"\n')
        (home / "agentops.toml").write_text(config.replace("REAL", real.url))
        yield lambda *arguments: run_python(
            home,
            *("-m", "pytest", f"--basetemp={tmp_path / 'runs'}", *arguments),
            AGENTOPS_HOME=str(home),
            DATABASE_URL=f"sqlite:///{home}/var/real.sqlite3",
            DJANGO_SETTINGS_MODULE="agentops.settings",
            ANTHROPIC_API_KEY="real",
            ELSEWHERE_KEY="real",
            DESK_SECRET="whsec_cmVhbHJlYWxyZWFscmVhbHJlYWxyZWFs",
        )
    assert real.headers == []
    assert [each.name for each in (home / "var").iterdir()] == ["precious"]


@pytest.mark.processes
def test_the_starters_and_the_guides_tests_pass_and_touch_nothing_real(run_tests):
    printed = run_tests("-k", "test_notices or test_refunds or afresh")
    assert "= 10 passed, " in printed, printed


@pytest.mark.slow
@pytest.mark.processes
def test_every_fixture_works_and_a_crash_that_never_comes_fails_its_test(run_tests):
    printed = run_tests("tests/test_fixtures.py", "-k", "not afresh")
    assert "= 1 failed, 7 passed, " in printed, printed
    assert "The worker never reached WRITE_RETURNED" in printed


@pytest.mark.slow
@pytest.mark.processes
def test_the_guides_example_with_real_processes_passes(home, tmp_path):
    arguments = ["-m", "pytest", f"--basetemp={tmp_path / 'runs'}", "tests/test_processes.py"]
    assert "1 passed" in (printed := run_python(home, *arguments)), printed
    assert not (home / "var").exists()


@pytest.mark.slow
@pytest.mark.processes
def test_it_needs_no_other_plugin_and_names_the_fault_of_a_broken_home(home):
    arguments = ["-m", "pytest", "-p", "no:django", "-p", "no:cacheprovider", "-k", "assistant"]
    assert "1 passed" in (printed := run_python(home / "tests", *arguments)), printed
    (home / "toolkits/broken.py").write_text("\n1 +")
    printed = run_python(home, *arguments)
    assert "cannot be loaded. toolkits/broken.py, line 2" in printed
    assert "Traceback" not in printed


def test_another_project_gets_no_fixture_and_no_module_of_ours(tmp_path):
    (tmp_path / "test_theirs.py").write_text(
        "import sys, pytest\n"
        "def test_undisturbed(request):\n"
        "    assert request.config.pluginmanager.has_plugin('agentops')\n"
        "    assert not {'tools', 'turns', 'django', 'agentops.testing'} & set(sys.modules)\n"
        "    with pytest.raises(pytest.FixtureLookupError):\n"
        "        request.getfixturevalue('model')\n"
    )
    printed = run_python(tmp_path, "-m", "pytest", "-p", "no:django", AGENTOPS_HOME=str(STARTER))
    assert "1 passed" in printed, printed


def test_this_projects_own_run_is_left_alone(pytestconfig):
    assert _find_home(pytestconfig) is None
    assert _other_settings(pytestconfig) == "tests.settings"


def test_production_can_import_the_package_without_pytest(tmp_path):
    code = "import sys, agentops.testing; print('pytest' in sys.modules)"
    assert run_python(tmp_path, "-c", code) == "False\n"


def test_the_guide_explains_every_fault_point():
    assert [point.name for point in Point if f"`{point.name}`" not in GUIDE] == []
