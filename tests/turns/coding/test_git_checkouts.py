"""Checkouts that are not the usual kind."""

import pytest

from tests.support.git import commit_all, git, make_repository, write_files
from tools.declaration.context import ToolContext
from tools.workspaces.errors import WorkspaceError
from turns.coding.git import tools
from turns.workspaces.binding import bind

FILES = {"src/a": "a\n", "far/b": "b\n"}


@pytest.fixture
def started(configure, engine):
    def start(folder, commit=True):
        configure(f'[workspaces.code]\nagents = ["*"]\nfolder = "{folder}"')
        turn = engine.submit("call_tool", tool="none", arguments={})
        tools.git_start.function(ctx := ToolContext("", str(turn.pk), "key"), commit, False)
        return ctx

    return start


def commit(ctx):
    ctx.facts = tools.commit_facts(ctx, "fix", tools.git_diff.function(ctx)["digest"])
    return tools.git_commit.function(ctx, "Fix", "fix", "")


def shallow(repo):
    commit_all(repo)
    git(repo, "clone", "--depth=1", f"file://{repo}", clone := repo.with_name("clone"))
    return clone


def sparse(repo):
    git(repo, "sparse-checkout", "set", "--sparse-index", "src")
    return repo


def partial(repo):
    """As actions/checkout makes a sparse one: the files that it leaves out are not fetched."""
    git(repo, "config", "uploadpack.allowFilter", "true")
    clone = repo.with_name("clone")
    git(repo, "clone", "--depth=1", "--filter=blob:none", "--sparse", f"file://{repo}", clone)
    git(clone, "sparse-checkout", "set", "src")
    return clone


def split_index(repo):
    git(repo, "update-index", "--split-index")
    return repo


def sha256(repo):
    git(repo, "init", "--object-format=sha256", "-b", "main", other := repo.with_name("other"))
    return make_repository(other, FILES)


def without_modes(repo):
    git(repo, "config", "core.fileMode", "false")
    (repo / "far/b").chmod(0o755)
    return repo


@pytest.mark.slow
@pytest.mark.parametrize("kind", [shallow, sparse, partial, split_index, sha256, without_modes])
def test_the_commit_holds_the_change_alone_and_leaves_the_checkout_clean(kind, started, tmp_path):
    repo = kind(make_repository(tmp_path / "repo", FILES))
    ctx = started(repo)
    write_files(repo, {"src/a": "A\n"})

    commit(ctx)

    assert git(repo, "status", "--short", "--branch") == "## fix"
    assert git(repo, "diff", "--name-status", "main", "fix") == "M\tsrc/a"
    git(repo, "fsck", "--strict")


@pytest.mark.slow
def test_a_file_behind_a_filter_is_never_committed_raw(started, tmp_path):
    repo = make_repository(tmp_path / "repo", {".gitattributes": "key filter=crypt", "key": "#@!"})
    write_files(repo, {"key": "plain"})
    ctx = started(repo)
    assert tools.git_diff.function(ctx)["files"] == []

    write_files(repo, {"key": "plainer"})
    with pytest.raises(WorkspaceError, match="stores key through a filter"):
        commit(ctx)


@pytest.mark.slow
def test_a_commit_by_the_owner_during_the_work_is_not_lost(started, tmp_path):
    ctx = started(repo := make_repository(tmp_path / "repo", FILES))
    theirs = commit_all(repo)
    write_files(repo, {"src/a": "A\n"})

    with pytest.raises(WorkspaceError, match="HEAD moved"):
        commit(ctx)
    assert git(repo, "rev-parse", "HEAD") == theirs


@pytest.mark.slow
def test_a_folder_that_a_repository_ignores_still_has_a_diff(started, tmp_path):
    repo = make_repository(tmp_path / "repo", {".gitignore": "scratch/", "scratch/a": "a"})
    ctx = started(repo / "scratch", commit=False)
    write_files(repo, {"scratch/a": "A"})

    assert [file["path"] for file in tools.git_diff.function(ctx)["files"]] == ["a"]


@pytest.mark.parametrize("is_in_settings", [True, False])
def test_a_program_that_the_agent_puts_on_the_path_is_not_run(
    is_in_settings, configure, engine, tmp_path, monkeypatch
):
    repo = make_repository(tmp_path / "repo", {".gitignore": "venv/"})
    configure(f'[workspaces.code]\nfolder = "{repo}"' if is_in_settings else "")
    turn = engine.submit("call_tool", tool="none", arguments={})
    bind(turn.session, *(["code"] if is_in_settings else ["", {"folder": str(repo)}]))
    monkeypatch.setenv("PATH", f"{repo}/venv/bin", prepend=":")
    tools.git_start.function(ctx := ToolContext("", str(turn.pk), "key"), False, False)
    write_files(repo, {"go.mod": "", "venv/bin/git": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    (repo / "venv/bin/git").chmod(0o755)

    ctx.facts = tools.dependency_facts(ctx, False)

    assert [file.path for file in tools.dependency_preview(ctx).files] == ["go.mod"]
    assert not (tmp_path / "ran").exists()
