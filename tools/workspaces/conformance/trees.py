"""Checks of whole trees: unpack, walk and digests."""

import hashlib

from tools.workspaces.conformance.check import Checks, Link, Program, Scratch, Tree, expect
from tools.workspaces.conformance.files import ODD_NAMES
from tools.workspaces.interface import Entry, Workspace

CHECKS = check = Checks()


def walked(workspace: Workspace, at: Scratch) -> dict[str, Entry]:
    entries = workspace.walk().items()
    return {path.removeprefix(at / ""): each for path, each in entries if path.startswith(at / "")}


@check
def unpack_adds_files_modes_and_links(workspace: Workspace, at: Scratch) -> None:
    workspace.write(at / "earlier", b"kept")
    tree: Tree = {"a/b": b"\0\xff", "run": Program(b"true\n"), "link": Link("a")}
    for _ in range(2):  # After a crash it is done again.
        at.fill(tree)
    entries = walked(workspace, at)
    kinds = {"a/b": "file", "earlier": "file", "link": "link", "run": "executable"}
    expect("The kinds", {path: each.kind for path, each in entries.items()}, kinds)
    expect("The size and the target", (entries["run"].size, entries["link"].target), (5, "a"))
    expect("The file", workspace.read(at / "a/b"), b"\0\xff")


@check
def a_rewritten_file_keeps_its_mode(workspace: Workspace, at: Scratch) -> None:
    at.fill({"run": Program(b"true\n")})
    workspace.write(at / "run", b"false\n")
    expect("The files", walked(workspace, at), {"run": Entry("executable", 6)})


@check
def walk_has_odd_names_and_nothing_of_git(workspace: Workspace, at: Scratch) -> None:
    at.fill(dict.fromkeys([*ODD_NAMES, ".gitignore"], b""))
    workspace.write(at / ".git/config", b"")
    workspace.write(at / "module/.git", b"")
    expect("The paths", sorted(walked(workspace, at)), sorted([*ODD_NAMES, ".gitignore"]))


@check
def digests_are_of_regular_files_of_any_size(workspace: Workspace, at: Scratch) -> None:
    contents = {name: name.encode() * 100 for name in ODD_NAMES}
    at.fill({**contents, "folder/file": b"", "link": Link("-rf")})
    asked = [at / name for name in [*contents, "folder", "link", "nothing"]]
    wanted = {at / name: hashlib.sha256(each).hexdigest() for name, each in contents.items()}
    expect("The digests", at.under(file_bytes=100).digests(asked), wanted)
    expect("The digests of no paths", workspace.digests([]), {})


@check
def a_denied_prefix_is_neither_unpacked_nor_walked(workspace: Workspace, at: Scratch) -> None:
    at.fill({"config/old": b""})
    guarded = at.denying("config")
    at.fill({"config/new": b"", "open": b""}, through=guarded)
    expect("What is there", sorted(walked(workspace, at)), ["config/old", "open"])
    expect("What walk shows", sorted(walked(guarded, at)), ["open"])
