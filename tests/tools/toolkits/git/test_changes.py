"""From a workspace's files to a tree and a patch. The system's own git is the judge."""

import shutil

import pytest

from tests.support.git import commit_all, git, make_repository, write_files
from tools.base.clock import now
from tools.toolkits.git.changes import Changes
from tools.toolkits.git.checkout import Checkout
from tools.toolkits.git.dependencies import is_dependency
from tools.toolkits.git.seeding import seed, seeded
from tools.toolkits.git.snapshot import as_found, snapshot
from tools.toolkits.git.store import Store
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Entry
from tools.workspaces.local.workspace import LocalWorkspace
from tools.workspaces.settings import WorkspaceSettings

pytestmark = pytest.mark.once


class Watched(LocalWorkspace):
    def __init__(self, root, **settings):
        root.mkdir(exist_ok=True)
        super().__init__(root, WorkspaceSettings(**settings))
        self.fetched = []

    def read(self, path):
        self.fetched.append(path)
        return super().read(path)


class Begun:
    def __init__(self, folder, store, **settings):
        self.workspace, self.checkout = Watched(folder, **settings), Checkout.around(folder)
        self.store = Store.made(store, like=self.checkout.head)
        self.checkout.lend(self.store)
        committed = self.checkout.as_committed(self.store, self.checkout.head, "main")
        self.base = as_found(self.workspace, self.store, committed)

    def changes(self):
        now = snapshot(self.workspace, self.store, self.base)
        return Changes(self.store, self.base.tree, now.tree)

    def statuses(self):
        return {file.path: file.status for file in self.changes().files}


@pytest.fixture
def begin(tmp_path):
    return lambda folder, **settings: Begun(folder, tmp_path / "store", **settings)


def test_the_tree_and_the_patch_are_exact_and_only_changes_are_fetched(tmp_path, begin):
    before = {"same": "s\n", "crlf": b"a\r\nb\r\n", "old": "moved\n" * 9, "run": "x", "gone": "g"}
    before |= {"to-link": "t\n", "to-folder": "f", "to-file/in": "i", ".gitignore": "build/\n*.log"}
    repo = make_repository(tmp_path / "repo", before)
    copy = shutil.copytree(repo, tmp_path / "copy")
    begun = begin(repo)
    (repo / "old").rename(repo / "new")
    (repo / "run").chmod(0o755)
    for name in ("gone", "to-link", "to-folder"):
        (repo / name).unlink()
    shutil.rmtree(repo / "to-file")
    (repo / "to-link").symlink_to("../nowhere")
    odd = ['a "b"\tc\n', ":(top)x", "-rf", "שלום*.txt"]
    write_files(repo, {"crlf": b"a\r\n\xe9\r\n", "binary": b"\0\xff", "empty": "", "to-file": "F"})
    write_files(repo, {"to-folder/in": "I", "a.log": "", "build/x/.gitignore": "!*", "zz": "z\n"})
    write_files(repo, {"cache/.gitignore": "*", "cache/c": ""} | {name: name for name in odd})

    changes = begun.changes()

    git(copy, "apply", given=changes.patch())
    git(copy, "add", "--all")
    git(repo, "add", "--all")
    assert changes.after == git(repo, "write-tree") == git(copy, "write-tree")
    files = {file.path: file for file in changes.with_hunks()}
    assert (files["new"].status, files["new"].old_path) == ("renamed", "old")
    assert files["binary"].is_binary
    assert files["zz"].hunks == "@@ -0,0 +1 @@\n+z\n"
    assert "+../nowhere" in files["to-link"].hunks
    assert not {"same", ".gitignore", "a.log", "build/x/.gitignore"} & {*begun.workspace.fetched}


def test_a_checkout_with_converted_line_endings_is_clean(tmp_path, begin):
    repo = make_repository(tmp_path / "repo", {"a.txt": "one\ntwo\n"})
    git(repo, "config", "core.autocrlf", "true")
    write_files(repo, {"a.txt": b"one\r\ntwo\r\n"})
    begun = begin(repo)
    write_files(repo, {"a.txt": b"one\r\n2\r\n"})

    assert begun.base.dirty == []
    assert begun.changes().with_hunks()[0].hunks == "@@ -1,2 +1,2 @@\n one\n-two\n+2\n"


def test_a_dirty_subfolder_is_measured_from_how_it_was_found(tmp_path, begin):
    files = {"web/a": "a", "web/.env": "key", "web/b": "b", "other": "o", ".gitignore": "*.log"}
    repo = make_repository(tmp_path / "repo", files)
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},web/lib")
    git(repo, "commit", "-m", "A submodule")
    write_files(repo, {"web/a": "mine", "web/huge": "x" * 200, ".git/info/exclude": "notes"})
    begun = begin(repo / "web", deny=[".env"], file_bytes=100)
    write_files(repo / "web", {"b": "B", ".env": "new", "lib/x": "", "x.log": "", "notes": ""})

    assert begun.base.dirty == ["web/a", "web/huge"]
    assert begun.statuses() == {"web/b": "modified"}


def test_no_hook_or_configured_program_runs_and_no_attribute_hides_lines(tmp_path, begin):
    repo = make_repository(tmp_path / "repo", {"a": "a\n"})
    ran, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    (repo / ".git/hooks").mkdir()
    for hook in ("reference-transaction", "post-index-change", "post-checkout", "pre-commit"):
        shutil.copy(program, repo / ".git/hooks" / hook)
    for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        git(repo, "config", key, program)
    begun = begin(repo)
    write_files(repo, {".gitattributes": "a filter=x diff=x\nb -diff\n", "a": "A\n", "b": "B\n"})

    changes = begun.changes()
    commit = begun.store.commit(changes.after, begun.base.commit, "M", "S <s@x.example>", now())
    begun.checkout.staged()
    begun.checkout.adopt(begun.store, begun.base, commit, "work")

    assert begun.checkout.is_on("work", commit)
    assert "+B\n" in changes.text()
    assert not ran.exists()


def test_a_sandbox_cannot_name_a_file_outside_the_tree(tmp_path, begin, monkeypatch):
    begun = begin(make_repository(tmp_path / "repo", {"a": "a"}))
    names = ("../x", f"{tmp_path}/x", ".GIT/config", "a//b")
    listed = begun.workspace.walk() | dict.fromkeys(names, Entry("link", 1, "t"))
    monkeypatch.setattr(begun.workspace, "walk", lambda: listed)

    assert begun.statuses() == {}


def test_a_seed_has_the_files_of_its_ref_and_survives_a_lost_store(tmp_path):
    attributes = "a export-ignore\n*.bat eol=crlf\n"
    files = {"a": "1", "x.bat": "x\n", "config/key": "k", ".gitattributes": attributes}
    repo = make_repository(tmp_path / "repo", files)
    first = git(repo, "rev-parse", "HEAD")
    git(repo, "tag", "-m", "One", "v1")
    write_files(repo, {"a": "2"})
    commit_all(repo)
    source, store = {"repository": str(repo), "ref": "v1"}, tmp_path / "store"
    workspace = Watched(tmp_path / "work", git=source, deny=["config"])

    assert seed(workspace, store) == first
    assert sorted(each.name for each in (tmp_path / "work").iterdir()) == [
        ".gitattributes",
        "a",
        "x.bat",
    ]
    assert (tmp_path / "work/x.bat").read_bytes() == b"x\r\n"
    shutil.rmtree(store)
    base = seeded(workspace, store, first)
    assert snapshot(workspace, Store(store), base).tree == git(repo, "rev-parse", "v1^{tree}")
    assert (base.branch, workspace.fetched) == ("main", [])
    with pytest.raises(WorkspaceError, match="has no v9"):
        seed(Watched(tmp_path / "work", git=source | {"ref": "v9"}), tmp_path / "other")


def test_a_denied_file_cannot_be_brought_into_the_diff_by_replacing_its_folder(tmp_path):
    repo = make_repository(tmp_path / "repo", {"config/key": "k"})
    (repo / "outward").symlink_to(tmp_path)
    commit_all(repo)
    workspace = Watched(tmp_path / "work", git={"repository": str(repo)}, deny=["config/key"])
    store = Store(tmp_path / "store")
    base = seeded(workspace, store.folder, seed(workspace, store.folder))
    assert snapshot(workspace, store, base).tree == base.tree

    write_files(tmp_path / "work", {"config": "a file"})
    with pytest.raises(WorkspaceError, match="config must stay a folder"):
        snapshot(workspace, store, base)


def test_dependency_files_are_known_at_any_depth():
    known = ["a/b/package.json", "uv.lock", "Gemfile", "requirements/dev.txt", "x/go.mod"]
    assert all(map(is_dependency, known))
    assert not any(map(is_dependency, ["package.json.md", "notes.txt", "go.mod/x.py"]))
    assert is_dependency("vendor/x/y.c", ["vendor/*"])


def test_what_the_owner_had_ignored_stays_out_when_the_rules_are_edited(tmp_path, begin):
    repo = make_repository(tmp_path / "repo", {".gitignore": "keys.json\nlib/\n", "keys.json": "k"})
    write_files(repo, {"venv/.gitignore": "*", "venv/mine": "m"})
    begun = begin(repo)
    write_files(repo, {".gitignore": "", "venv/.gitignore": "", "lib/new.py": "new"})

    assert begun.statuses() == {".gitignore": "modified", "lib/new.py": "added"}
    begun.base = begun.checkout.as_committed(begun.store, begun.base.commit, "main")  # As rebuilt.
    assert "keys.json" not in begun.statuses()


def test_a_new_rule_cannot_hide_a_dependency_file_among_the_projects_own(tmp_path, begin):
    repo = make_repository(tmp_path / "repo", {".gitignore": "uv.lock\n", "web/app.js": "a"})
    begun = begin(repo)
    write_files(repo, {".gitignore": "uv.lock\n.npmrc\nnode_modules/\n", ".npmrc": "registry=x"})
    write_files(repo, {"web/.gitignore": "*", "web/package.json": "{}", "uv.lock": ""})
    write_files(repo, {"node_modules/x/package.json": "", "env/.gitignore": "*", "env/.lock": ""})

    assert begun.statuses().keys() == {".gitignore", ".npmrc", "web/package.json"}


def test_the_file_that_a_manifest_links_to_is_a_dependency_file(tmp_path, begin):
    repo = make_repository(tmp_path / "repo", {"lists/base": "a\n", "app": "a\n", "web/x": ""})
    (repo / "web/requirements.txt").symlink_to("../current")
    (repo / "current").symlink_to("lists/base")
    (repo / "uv.lock").symlink_to("uv.lock")
    commit_all(repo)
    begun = begin(repo)
    write_files(repo, {"lists/base": "b\n", "app": "b\n"})

    assert [file.path for file in begun.changes().files if file.is_dependency] == ["lists/base"]


def test_a_file_that_becomes_a_link_is_counted_as_it_is_shown(tmp_path, begin):
    begun = begin(repo := make_repository(tmp_path / "repo", {"a": "target"}))
    (repo / "a").unlink()
    (repo / "a").symlink_to("target")

    [file] = begun.changes().with_hunks()
    assert (file.added, file.removed) == (1, 1)
