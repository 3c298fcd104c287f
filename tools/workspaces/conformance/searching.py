"""Checks of grep and glob."""

from tools.workspaces.conformance.check import Checks, Link, Scratch, expect, refused
from tools.workspaces.errors import Denied, WorkspaceError
from tools.workspaces.interface import Found, Match, Workspace

CHECKS = check = Checks()


def _paths(found: Found[Match]) -> list[str]:
    return sorted(each.path for each in found.items)


@check
def grep_takes_extended_expressions(workspace: Workspace, at: Scratch) -> None:
    at.fill({"a:1 é.txt": "none\ncat: 12 é\nDOG 3\n-e '$x'\n".encode()})

    def lines(pattern: str, *, ignore_case: bool = False) -> list[int]:
        found = workspace.grep(pattern, path=at.folder, ignore_case=ignore_case)
        return [each.line for each in found.items]

    found = workspace.grep("^(cat|dog):? [[:digit:]]+", path=at.folder)
    expect("The matches", found, Found([Match(at / "a:1 é.txt", 2, "cat: 12 é")], False))
    expect("Ignoring case", lines("cat|dog", ignore_case=True), [2, 3])
    expect("A pattern like an option", lines("-e '\\$x'"), [4])
    expect("No match", lines("bird"), [])
    with refused("A broken pattern", WorkspaceError):
        lines("a(")


@check
def grep_keeps_to_its_path_glob_and_limit(workspace: Workspace, at: Scratch) -> None:
    at.fill({"a.py": b"hit\n", "sub/b.py": b"hit\n", "sub/c.txt": b"hit"})
    found = workspace.grep("hit", path=at.folder, glob="*.py")
    expect("With a glob", _paths(found), [at / "a.py", at / "sub/b.py"])
    expect("In one file", _paths(workspace.grep("hit", path=at / "sub/c.txt")), [at / "sub/c.txt"])
    for limit, has_more in ((1, True), (2, False)):
        found = workspace.grep("hit", path=at / "sub", limit=limit)
        expect(f"With a limit of {limit}", (len(found.items), found.has_more), (limit, has_more))


@check
def grep_skips_links_binaries_and_git(workspace: Workspace, at: Scratch) -> None:
    at.fill({"a/.text": b"hit\n", "binary": b"hit\n\0", "one": Link("a/.text"), "all": Link("a")})
    workspace.write(at / ".git/config", b"hit\n")
    expect("The files", _paths(workspace.grep("hit", path=at.folder)), [at / "a/.text"])


@check
def glob_tells_one_star_from_two(workspace: Workspace, at: Scratch) -> None:
    at.fill(dict.fromkeys(["b.py", "a.py", "a.pyc", "sub/c.py", "sub/d.py/e é.py"], b""))
    wanted = {
        "*.py": ["a.py", "b.py"],
        "*/?.py": ["sub/c.py"],
        "**/*.py": ["a.py", "b.py", "sub/c.py", "sub/d.py/e é.py"],
        "none/*": [],
    }
    for pattern, names in wanted.items():
        expect(pattern, workspace.glob(at / pattern), Found([at / each for each in names], False))
    found = workspace.glob(at / "**/*.py", limit=3)
    expect("With a limit of 3", (len(found.items), found.has_more), (3, True))


@check
def a_denied_prefix_is_not_searched(workspace: Workspace, at: Scratch) -> None:
    at.fill({"config/key": b"hit\n", "sub/config/open": b"hit\n"})
    guarded, wanted = at.denying("config"), [at / "sub/config/open"]
    expect("grep", _paths(guarded.grep("hit", path=at.folder)), wanted)
    expect("glob", guarded.glob(at / "**/*").items, wanted)
    with refused("grep in a denied folder", Denied):
        guarded.grep("hit", path=at / "config")
