"""The git tools as steps of a turn, on real repositories."""

import json
import shutil

import pytest

from tests.agentops.console.pages import client_of, request_path, visit
from tests.support.git import (
    TOKEN,
    GitHub,
    branches,
    commit_all,
    git,
    make_remote,
    make_repository,
    write_files,
)
from tools.base.faults import Point
from tools.declaration.context import ToolContext
from tools.workspaces.errors import WorkspaceError
from turns.coding.git import publishing, tools
from turns.coding.git.previews import patch_of
from turns.models import SessionWorkspace
from turns.planners.playbook.run import Run
from turns.workspaces.binding import bind

FILES = {"app.py": "one\n", "package.json": "{}\n", "kept": "kept\n"}


@pytest.fixture
def repo(tmp_path):
    return make_repository(tmp_path / "repo", FILES)


@pytest.fixture
def remote(tmp_path, repo):
    return make_remote(tmp_path / "remote.git", repo)


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("TEST_GIT_TOKEN", TOKEN)
    with GitHub() as server:
        yield server


@pytest.fixture
def set_up(configure, engine, github):
    def load(place):
        table = f'api_url = "{github.url}"\ngithub = "acme/app"\ntoken_env = "TEST_GIT_TOKEN"'
        table = "\n".join(f"git.{line}" for line in table.split("\n"))
        configure(f'[workspaces.code]\nagents = ["*"]\n{place}\n{table}')
        engine.install(*tools.TOOLS)

    return load


def deliver(run: Run) -> object:
    run.call("git_start", commit=True, pull_request=True, branch="fix")
    run.call("workspace_write", path="app.py", content="two\n")
    run.call("git_accept_dependencies", preapproved=False)
    run.call("git_commit", message="Fix", branch="fix", digest=run.call("git_diff")["digest"])
    run.call("git_push", message="Fix", branch="fix")
    return run.call("git_open_pull_request", title="Fix", body="Why", branch="fix")


@pytest.fixture
def direct(engine):
    """The context of a turn that has not run, for calling a tool's function in this thread."""

    def context():
        turn = engine.submit("call_tool", tool="none", arguments={})
        bind(turn.session, "code")
        return ToolContext("", str(turn.pk), "key")

    return context


def test_only_the_tree_that_was_approved_is_sent_and_the_pull_request_goes_once(
    transactional_db, engine, set_up, repo, remote, github
):
    set_up(f'folder = "{repo}"')
    turn = engine.play(deliver)
    first = engine.request(turn)
    assert (first.tool, git(repo, "status", "--short", "--branch")) == ("git_push", "## fix")
    assert "+ two" in visit(engine.reviewer, request_path(first))["preview"].text

    write_files(repo, {"late.py": "late\n"})
    engine.approve(turn)
    fresh = engine.request(turn)
    assert (fresh.replaces, branches(remote)) == (first, ["main"])
    assert b"+late" not in patch_of(first)
    assert b"+late" in patch_of(fresh)
    assert [len(part["files"]) for part in fresh.preview.parts] == [1, 2]
    assert "no longer what was checked" in visit(engine.reviewer, request_path(fresh)).text

    engine.approve(turn)
    assert git(remote, "diff", "--name-only", "main", "fix").split() == ["app.py", "late.py"]
    assert git(remote, "rev-list", "--count", "main..fix") == "1"
    assert not github.pull_requests

    github.answers_to_lose = 1
    engine.approve(turn)
    [opened] = github.pull_requests
    assert (opened["path"], opened["base"]) == ("/repos/acme/app/pulls", {"ref": "main"})
    assert json.loads(turn.output_text)["url"] == opened["html_url"]


@pytest.mark.slow
def test_a_lost_worker_and_a_lost_store_cost_no_second_commit(
    transactional_db, engine, set_up, repo, remote, github
):
    for place in (f'git.repository = "{remote}"', f'folder = "{repo}"'):
        set_up(place)
        turn = engine.play(deliver)
        store = SessionWorkspace.objects.get(session=turn.session).store
        shutil.rmtree(store)
        asked = engine.request(turn)
        visit(engine.reviewer, request_path(asked)).press("Approve")
        engine.crash(Point.WRITE_RETURNED)
        shutil.rmtree(store)
        engine.work(turn)
        shutil.rmtree(store)
        engine.approve(turn)

        commit = turn.items.get(tool="git_commit").result["commit"]
        assert git(remote, "rev-list", "main..fix") == commit
        assert (turn.status, len(github.pull_requests)) == ("completed", 1)
        git(remote, "branch", "-D", "fix")
        github.pull_requests.clear()


@pytest.mark.slow
def test_a_change_after_the_push_reaches_the_branch_only_with_the_pull_requests_approval(
    transactional_db, engine, set_up, repo, remote, github
):
    set_up(f'folder = "{repo}"')
    engine.approve(turn := engine.play(deliver))
    write_files(repo, {"app.py": "three\n"})

    engine.approve(turn)
    assert (git(remote, "show", "fix:app.py"), github.pull_requests) == ("two", [])
    engine.approve(turn)
    assert (git(remote, "show", "fix:app.py"), len(github.pull_requests)) == ("three", 1)


OBSTACLES = {
    "dirty: it has uncommitted changes to new": lambda repo: write_files(repo, {"new": ""}),
    "changes to kept": lambda repo: git(repo, "rm", "--cached", "kept"),
    "HEAD is detached": lambda repo: git(repo, "checkout", "--detach"),
    "merge or a rebase": lambda repo: (repo / ".git/rebase-merge").mkdir(),
    "no remote named origin": lambda repo: git(repo, "remote", "remove", "origin"),
    "inside the workspace": lambda repo: git(repo, "remote", "set-url", "origin", "./inner"),
    "fix/old already exists\\.": lambda repo: git(repo, "branch", "fix/old"),
    "fix already exists at": lambda repo: git(repo, "push", "origin", "main:fix"),
    "not a git repository": lambda repo: shutil.rmtree(repo / ".git"),
    "Push your own commits first": commit_all,
}


def test_what_would_stop_a_pull_request_is_said_at_the_start(
    set_up, direct, repo, remote, tmp_path, monkeypatch
):
    set_up(f'folder = "{repo}"')
    clean, start = shutil.copytree(repo, tmp_path / "clean"), tools.git_start.function
    for words, spoil in OBSTACLES.items():
        spoil(repo)
        with pytest.raises(WorkspaceError, match=words):
            start(direct(), True, True, "fix")
        shutil.rmtree(repo)
        shutil.copytree(clean, repo)
        git(remote, "update-ref", "-d", "refs/heads/fix")
    ctx = direct()
    for branch in ("main", "a..b", "-x", "a\0"):
        with pytest.raises(WorkspaceError, match=r"base branch|name of a branch"):
            start(ctx, True, False, branch)
    monkeypatch.delenv("TEST_GIT_TOKEN")
    with pytest.raises(WorkspaceError, match="Set TEST_GIT_TOKEN"):
        start(ctx, True, True)


def test_a_worktree_gets_the_commit_that_was_checked_and_no_other(set_up, direct, repo, tmp_path):
    git(repo, "worktree", "add", "-b", "side", tree := tmp_path / "tree")
    set_up(f'folder = "{tree}"')
    tools.git_start.function(ctx := direct(), True, False)
    write_files(tree, {"app.py": "two\n"})
    checked = tools.git_diff.function(ctx)["digest"]
    (tree / "kept").unlink()
    with pytest.raises(WorkspaceError, match="changed since the checks"):
        tools.commit_facts(ctx, "fix", checked)

    ctx.facts = tools.commit_facts(ctx, "fix", tools.git_diff.function(ctx)["digest"])
    assert tools.find_commit(ctx, "Fix", "fix") is None
    (lock := repo / ".git/worktrees/tree/index.lock").touch()
    with pytest.raises(WorkspaceError, match=r"index\.lock"):
        tools.git_commit.function(ctx, "Fix", "fix", "")
    assert "fix" not in branches(repo)
    lock.unlink()
    made = tools.git_commit.function(ctx, "Fix", "fix", "")

    assert made == tools.find_commit(ctx, "Fix", "fix")
    assert git(tree, "status", "--short", "--branch") == "## fix"
    assert git(repo, "status", "--short", "--branch") == "## main"
    git(repo, "fsck", "--strict")


def test_dependency_files_need_a_person_and_other_edits_leave_their_facts_alone(
    set_up, direct, repo
):
    shutil.rmtree(repo / ".git")
    set_up(f'folder = "{repo}"')
    tools.git_start.function(ctx := direct(), False, False)
    allows = tools.git_accept_dependencies.own_rule.allows
    write_files(repo, {"app.py": "two\n"})
    assert allows(tools.dependency_facts(ctx, False))

    (repo / "package.json").rename(repo / "harmless")
    ctx.facts = tools.dependency_facts(ctx, False)
    write_files(repo, {"app.py": "three\n"})

    assert not allows(ctx.facts)
    assert allows(tools.dependency_facts(ctx, True))
    assert tools.dependency_facts(ctx, False) == ctx.facts
    assert [file.old_path for file in tools.dependency_preview(ctx).files] == ["package.json"]
    assert b"+three" in ctx.made[tools.git_attach_diff.function(ctx)["file"]]


def test_a_pull_request_that_fails_after_its_push_does_not_say_that_nothing_happened(
    set_up, direct, repo, remote, github, monkeypatch
):
    set_up(f'folder = "{repo}"')
    tools.git_start.function(ctx := direct(), True, True, "fix")
    write_files(repo, {"app.py": "two\n"})
    ctx.facts, send = (
        publishing.pull_request_facts(ctx, "fix"),
        tools.git_open_pull_request.function,
    )

    monkeypatch.setenv("TEST_GIT_TOKEN", "revoked")
    with pytest.raises(WorkspaceError, match="401"):
        send(ctx, "Fix", "", "fix")
    assert branches(remote) == ["main"]

    monkeypatch.setenv("TEST_GIT_TOKEN", TOKEN)
    github.refusal = 422, {}
    with pytest.raises(RuntimeError, match=r"was pushed.*422"):
        send(ctx, "Fix", "", "fix")
    with pytest.raises(WorkspaceError, match="422"):
        send(ctx, "Fix", "", "fix")


def test_the_whole_patch_goes_to_those_who_may_see_the_request_while_it_can_be_made(
    transactional_db, engine, set_up, repo, remote, sue
):
    set_up(f'folder = "{repo}"')
    asked = engine.request(turn := engine.play(deliver))
    path, reviewer = request_path(asked, "patch"), client_of(engine.reviewer)
    assert f'href="{path}"' in visit(engine.reviewer, request_path(asked)).html

    got = reviewer.get(path)
    assert b"-one\n+two\n" in got.content
    assert got["Content-Disposition"] == 'attachment; filename="change.patch"'
    assert "sandbox" in got["Content-Security-Policy"]
    assert [client_of(each).get(path).status_code for each in (sue, None)] == [404, 302]

    for lost in (repo, SessionWorkspace.objects.get(session=turn.session).store):
        shutil.rmtree(lost)
        assert reviewer.get(path).status_code == 404
