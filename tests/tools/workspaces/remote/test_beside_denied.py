"""Our server guards denied paths with mounts, which the client's scripts also meet."""

from pathlib import Path

import pytest

from tests.tools.workspaces.local.folders import SECRET, contents, fill
from tools.workspaces.errors import Denied, Missing, WorkspaceError

pytestmark = pytest.mark.once


@pytest.mark.parametrize("table", [{}, {"git": {"repository": "any"}}])
def test_files_beside_a_denied_link_can_be_changed(served_sandbox, work_in, table):
    remote = work_in(served_sandbox, deny=[".env"], **table)
    kept = {".env": Path("real"), "real": SECRET}
    root = fill(served_sandbox.root / remote.root, {**kept, "a": "", "b": "", "old/c": ""})
    remote.write("a", b"changed")
    remote.mkdir("new")
    remote.rm("b")
    with pytest.raises(WorkspaceError, match="not empty"):
        remote.rm("old")
    remote.rm("old", recursive=True)
    with pytest.raises(Missing):
        remote.rm("old", recursive=True)
    with pytest.raises(Denied):
        remote.write("real", b"changed")
    assert contents(root) == {**kept, "a": "changed", "new": None}


def test_a_folder_made_above_a_denied_path_stays(served_sandbox, work_in):
    work_in(served_sandbox, deny=["a/b/key"]).mkdir("a/b")
    assert contents(served_sandbox.root) == {"a": None, "a/b": None}
