"""Checks of single files and folders."""

from tools.base.limits import KB
from tools.workspaces.conformance.check import Checks, Link, Scratch, expect, refused
from tools.workspaces.errors import Denied, Missing, WorkspaceError
from tools.workspaces.interface import Workspace

CHECKS = check = Checks()

ODD_NAMES = ["-rf", "a b'c\"d", "$(echo x);*\\[1]", "naïve-文件-שלום", "two\nlines"]
YEAR_2020_MS, YEAR_2200_MS = 1_577_836_800_000, 7_258_118_400_000


@check
def bytes_come_back_unchanged(workspace: Workspace, at: Scratch) -> None:
    contents = {
        "Every byte": bytes(range(256)),
        "Unicode and CRLF": "\ufeffé 文 🙂\r\nend\n\n".encode(),
        "An empty file": b"",
    }
    for what, content in contents.items():
        workspace.write(at / "file", content)
        expect(what, workspace.read(at / "file"), content)


@check
def a_file_too_long_for_a_command_line_comes_back(workspace: Workspace, at: Scratch) -> None:
    roomy, content = at.under(file_bytes=1024 * KB, output_bytes=KB), bytes(range(256)) * 1200
    roomy.write(at / "long", content)
    expect("The file", roomy.read(at / "long"), content)


@check
def a_file_over_the_limit_is_not_read(workspace: Workspace, at: Scratch) -> None:
    workspace.write(at / "file", b"x" * 101)
    with refused("Reading a file over file_bytes", WorkspaceError):
        at.under(file_bytes=100).read(at / "file")


@check
def odd_names_are_only_names(workspace: Workspace, at: Scratch) -> None:
    for name in ODD_NAMES:
        workspace.write(at / name, name.encode())
        expect(f"The file {name!r}", workspace.read(at / name), name.encode())
    expect("The names", workspace.readdir(at.folder), sorted(ODD_NAMES))


@check
def folders_are_made_with_their_parents(workspace: Workspace, at: Scratch) -> None:
    workspace.write(at / "a/b/file", b"kept")
    workspace.mkdir(at / "a/b")
    workspace.mkdir(at / "a/.c/d")
    expect("The names", workspace.readdir(at / "a"), [".c", "b"])
    expect("An empty folder", workspace.readdir(at / "a/.c/d"), [])
    expect("A file, after mkdir of its folder", workspace.read(at / "a/./.c/../b//file"), b"kept")


@check
def stat_tells_files_folders_and_links_apart(workspace: Workspace, at: Scratch) -> None:
    workspace.write(at / "file", "é".encode())
    at.fill({"link": Link("file")})
    file, folder, link = (workspace.stat(each) for each in (at / "file", at.folder, at / "link"))
    kinds = [(each.is_file, each.is_directory, each.is_link) for each in (file, folder, link)]
    expect("The kinds", kinds, [(True, False, False), (False, True, False), (False, False, True)])
    expect("The size in bytes", file.size, 2)
    expect("A time in milliseconds", YEAR_2020_MS < file.modified_ms < YEAR_2200_MS, True)
    expect("exists", [workspace.exists(each) for each in (at / "file", ".")], [True, True])


@check
def what_is_not_there_is_missing(workspace: Workspace, at: Scratch) -> None:
    expect("exists", workspace.exists(at / "no/such"), False)
    for operation in (workspace.read, workspace.stat, workspace.readdir, workspace.rm):
        with refused(f"{operation.__name__} of nothing", Missing):
            operation(at / "nothing")


@check
def a_file_is_not_taken_for_a_folder(workspace: Workspace, at: Scratch) -> None:
    at.fill({"folder/file": b"kept"})
    with refused("Reading a folder", WorkspaceError):
        workspace.read(at / "folder")
    with refused("Writing over a folder", WorkspaceError):
        workspace.write(at / "folder", b"")
    with refused("Writing under a file", WorkspaceError):
        workspace.write(at / "folder/file/under", b"")
    for operation in (workspace.readdir, workspace.mkdir):
        with refused(f"{operation.__name__} of a file", WorkspaceError):
            operation(at / "folder/file")
    expect("The folder", workspace.readdir(at / "folder"), ["file"])


@check
def a_full_folder_is_removed_only_when_asked(workspace: Workspace, at: Scratch) -> None:
    at.fill({"folder/deep/file": b"", "file": b""})
    with refused("rm of a full folder", WorkspaceError):
        workspace.rm(at / "folder")
    workspace.rm(at / "folder", recursive=True)
    workspace.rm(at / "file")
    expect("What is left", workspace.readdir(at.folder), [])


@check
def removing_a_link_keeps_what_it_names(workspace: Workspace, at: Scratch) -> None:
    at.fill({"folder/file": b"kept", "link": Link("folder")})
    workspace.rm(at / "link", recursive=True)
    expect("What is left", workspace.readdir(at.folder), ["folder"])
    expect("The file", workspace.read(at / "folder/file"), b"kept")


@check
def no_path_leaves_the_root(workspace: Workspace, at: Scratch) -> None:
    """It only looks, so that a workspace that fails it has done no harm."""
    for path in ("/", "..", at / "../.."):
        for operation in (workspace.read, workspace.stat, workspace.readdir):
            with refused(f"{operation.__name__} of {path}", Denied):
                operation(path)


@check
def a_denied_prefix_holds_for_every_file_operation(workspace: Workspace, at: Scratch) -> None:
    at.fill({"config/key": b"kept", "config.txt": b"open", "link": Link("config")})
    guarded = at.denying("config")
    for path in (at / "config/key", at / "x/../config/key", at / "link/key"):
        for operation in (guarded.read, guarded.stat, guarded.mkdir, guarded.rm):
            with refused(f"{operation.__name__} of {path}", Denied):
                operation(path)
        with refused(f"write of {path}", Denied):
            guarded.write(path, b"changed")
    with refused("readdir of a denied folder", Denied):
        guarded.readdir(at / "config")
    with refused("rm of a folder that holds a denied one", WorkspaceError):
        guarded.rm(at.folder, recursive=True)
    expect("The denied file", workspace.read(at / "config/key"), b"kept")
    expect("The names", guarded.readdir(at.folder), ["config.txt", "link"])
