import io
import os
import stat
import tarfile
from pathlib import Path

import pytest

from tests.tools.workspaces.local.folders import SECRET, contents, fill
from tools.workspaces.errors import Denied, Vanished, WorkspaceError
from tools.workspaces.local import locating, searching, tree

pytestmark = pytest.mark.once


def operations(workspace):
    yield from (workspace.read, workspace.stat, workspace.exists, workspace.readdir)
    yield from (workspace.mkdir, workspace.rm)
    yield lambda path: workspace.write(path, b"changed")
    yield lambda path: workspace.grep("", path=path)
    yield lambda path: workspace.exec("true", cwd=path)


def found(workspace, pattern=SECRET, **options):
    return [match.path for match in workspace.grep(pattern, **options).items]


def test_no_path_or_link_leaves_the_root(local, root, beyond):
    links = {"full": beyond, "up": Path("../beyond"), "a/twice": Path("../up"), "top": Path("..")}
    fill(root, links | {"file": beyond / "secret", "dangling": beyond / "new"})
    workspace = local()
    ways = ["../beyond", "a/../../beyond", str(beyond), "full", "up", "a/twice", "top/beyond"]
    for operation in operations(workspace):
        for path in [f"{way}/{name}" for way in ways for name in ("secret", "new/file")]:
            with pytest.raises(Denied):
                operation(path)
    for name in ("file", "dangling"):
        with pytest.raises(Denied):
            workspace.write(name, b"changed")
    assert found(workspace) == workspace.glob("**").items == []
    assert workspace.digests(["file", "up/secret"]) == {}
    assert contents(beyond) == {"secret": SECRET}


def test_links_that_stay_inside_work(local, root):
    links = {"near": Path("a/b"), "a/full": root / "a/b", "seen": Path("/workspace/a/../a/b")}
    fill(root, {"a/b/file": "", "last": Path("near/file"), "loop": Path("loop")} | links)
    workspace = local()
    for path in ("last", *(f"{name}/file" for name in links)):
        workspace.write(path, path.encode())
        assert workspace.read(path) == (root / "a/b/file").read_bytes() == path.encode()
    assert (root / "last").is_symlink()
    with pytest.raises(WorkspaceError, match="circle"):
        workspace.read("loop")


def test_a_denied_path_is_denied_under_every_name(local, root):
    tree = {"real/key": SECRET, "config": Path("real"), "top": Path(), ".env": SECRET, "open": ""}
    os.link(fill(root, tree) / ".env", root / "twin")
    workspace, before = local(deny=["config/", ".env", "later/key"]), contents(root)
    names = ["config/key", "real/key", "top/real/key", "CONFIG/key", "twin", "top/later/key/in"]
    for operation in operations(workspace):
        for path in names:
            with pytest.raises(Denied):
                operation(path)
    assert workspace.readdir("top") == sorted(workspace.walk()) == ["open", "top"]
    assert found(workspace) == found(workspace, path="top", glob="*") == []
    assert contents(root) == before


def test_a_folder_swapped_for_a_link_after_its_check_leads_nowhere(
    local, root, beyond, monkeypatch
):
    def swapped_first(name, parent=None, opened=tree.opened_folder):
        if name == "folder":
            (root / "folder").rmdir()
            (root / "folder").symlink_to(beyond)
        return opened(name, parent)

    def restored():
        (root / "folder").unlink(missing_ok=True)
        (root / "folder").mkdir()
        return workspace

    workspace = local(deny=[".env"])
    for module in (locating, searching, tree):
        monkeypatch.setattr(module, "opened_folder", swapped_first)
    for operation in operations(workspace):
        restored()
        try:
            assert operation("folder/secret") is False  # Only `exists` has an answer.
        except WorkspaceError:
            assert (root / "folder").is_symlink()
    assert found(restored()) == restored().glob("**").items == list(restored().walk()) == []
    assert contents(beyond) == {"secret": SECRET}


def test_a_pipe_never_blocks(local, root):
    os.mkfifo(root / "pipe")
    workspace = local()
    for operation in (workspace.read, lambda path: found(workspace, path=path)):
        with pytest.raises(WorkspaceError, match="a pipe"):
            operation("pipe")
    with pytest.raises(WorkspaceError, match="a pipe"):
        workspace.write("pipe", b"")
    assert (found(workspace), workspace.walk(), workspace.digests(["pipe"])) == ([], {}, {})
    workspace.rm("pipe")


def test_a_write_keeps_the_mode_and_goes_through_no_hard_link(local, root, beyond):
    os.link(beyond / "secret", root / "twin")
    (root / "twin").chmod(0o4640)
    local().write("twin", b"changed")
    assert stat.S_IMODE((root / "twin").stat().st_mode) == 0o640
    assert (contents(root), contents(beyond)) == ({"twin": "changed"}, {"secret": SECRET})


def test_a_write_that_fails_changes_nothing(local, root, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    fill(root, {"file": "old"})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(WorkspaceError, match="No space"):
        local().write("file", b"new")
    assert contents(root) == {"file": "old"}


def archive_of(folder, *members):
    with tarfile.open(path := folder / "archive.tar", "w") as tar:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode = kind, str(target), 0o6755
            tar.addfile(member, io.BytesIO())
    return path


def test_an_archive_writes_nothing_outside_or_denied(local, root, beyond, tmp_path):
    workspace, file = local(deny=["a/key"]), tarfile.REGTYPE
    for name in ("../beyond/secret", str(beyond / "secret")):
        with pytest.raises(Denied):
            workspace.unpack(archive_of(tmp_path, ("first", file, ""), (name, file, "")))
    links = [("out", tarfile.SYMTYPE, beyond), ("over", tarfile.SYMTYPE, beyond / "secret")]
    links += [("a", tarfile.SYMTYPE, "."), ("hard", tarfile.LNKTYPE, beyond / "secret")]
    files = [(name, file, "") for name in ("out/secret", "over", "a/key")]
    workspace.unpack(archive_of(tmp_path, *links, *files, ("pipe", tarfile.FIFOTYPE, "")))
    assert (contents(root), contents(beyond)) == ({"out": beyond, "over": ""}, {"secret": SECRET})
    assert stat.S_IMODE((root / "over").stat().st_mode) == 0o755
    with pytest.raises(WorkspaceError, match="cannot be read"):
        workspace.unpack(beyond / "secret")


def test_grep_finds_all_that_lies_around_denied_paths(local, root, monkeypatch):
    monkeypatch.setattr(searching, "FOLDERS_AT_ONCE", 2)
    allowed = ["-x", "a/b/open", "a/k1", "a/new\nline", "b/a/k[1]", "c/.env", "d/deep/e.py"]
    fill(root, dict.fromkeys([*allowed, ".env", ".ENV", "a/k[1]", "a/b/keys/x", "d/.git"], SECRET))
    workspace = local(deny=[".env", "a/k[1]", "a/b/keys"], shell="off")
    assert found(workspace) == workspace.glob("**").items == allowed
    assert found(workspace, glob="d/**/*.py") == ["d/deep/e.py"]
    assert found(workspace, glob=".env") == ["c/.env"]


def test_grep_copes_with_odd_names_lines_and_encodings(local, root):
    (root / os.fsdecode(b"caf\xe9")).write_bytes(b"caf\xe9 old\r\n")
    fill(root, {"long": "x" * 200_000 + " old\nhéllo old"})
    matches = [(m.path, m.line, m.text[:9], len(m.text)) for m in local().grep("old").items]
    assert matches == [
        ("caf\ufffd", 1, "caf\ufffd old", 8),
        ("long", 1, "x" * 9, searching.LONGEST_LINE),
        ("long", 2, "héllo old", 9),
    ]
    assert found(local(), "H.LLO", ignore_case=True) == ["long"]


def test_no_pattern_hangs_a_search(local, root, monkeypatch):
    monkeypatch.setattr(searching, "SECONDS", 0.05)
    fill(root, {"a/" * 30 + "a" * 200: "a" * 300 + "b"})
    with pytest.raises(WorkspaceError, match="too long"):
        local().grep(r"^(a*)*(a*)*(a*)*\1\2\3$")
    assert local().glob("**/a/" * 20 + "*a" * 40 + "b").items == []


def test_a_walk_that_would_miss_files_says_so(local, root):
    fill(root, {"a/" * (tree.DEEPEST + 1) + "file": ""})
    with pytest.raises(WorkspaceError, match="nested too deeply"):
        local().walk()


def test_an_archive_that_fails_half_way_is_not_called_refused(local, root, tmp_path):
    fill(root, {"folder/kept": ""})
    members = [(name, tarfile.REGTYPE, "") for name in ("first", "folder")]
    with pytest.raises(Vanished, match="half way"):
        local().unpack(archive_of(tmp_path, *members))
    assert (root / "first").exists()


def test_a_glob_means_the_same_for_one_file_as_for_its_folder(local, root):
    workspace = local()
    fill(root, {"a.py": "hit", "b.py": "hit"})
    for path, expected in [(".", ["b.py"]), ("a.py", []), ("b.py", ["b.py"])]:
        assert found(workspace, "hit", path=path, glob="[^a].py") == expected, path
