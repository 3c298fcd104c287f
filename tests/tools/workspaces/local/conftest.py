import pytest

from tests.tools.workspaces.local.folders import SECRET, fill
from tools.workspaces.local.workspace import LocalWorkspace
from tools.workspaces.settings import WorkspaceSettings


@pytest.fixture(autouse=True)
def home(tmp_path, settings):
    """An empty one."""
    settings.HOME = tmp_path / "home"
    settings.VAR = settings.HOME / "var"
    settings.VAR.mkdir(parents=True)
    return settings.HOME


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def beyond(tmp_path):
    """A folder beside the root, with one secret file."""
    return fill(tmp_path / "beyond", {"secret": SECRET})


@pytest.fixture
def local(root):
    return lambda at=root, **table: LocalWorkspace(at, WorkspaceSettings(**table))
