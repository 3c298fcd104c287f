"""Checks of the shell. No command here uses the network."""

import threading
from contextlib import suppress

from tools.base.credentials import MissingCredential, read_credential
from tools.workspaces.conformance.check import Checks, Failed, Scratch, expect, refused
from tools.workspaces.errors import Denied, Vanished, WorkspaceError
from tools.workspaces.interface import Ran, Workspace

CHECKS = check = Checks(needs_shell=True)

SLOW = "echo begun; sleep 20; echo finished"


@check
def a_command_gives_its_output_and_exit_code(workspace: Workspace, at: Scratch) -> None:
    ran = workspace.exec("printf 'é 文\\n\\n'; printf wrong >&2; exit 3")
    expect("The result", ran, Ran("é 文\n\n", "wrong", 3))
    expect("A command that reads its input", workspace.exec("cat", timeout=10), Ran("", "", 0))
    expect("No such program", workspace.exec("no-such-program-here").exit_code, 127)
    expect("After a signal", workspace.exec("kill -9 $$").exit_code, 137)
    expect("Output that is not UTF-8", workspace.exec("printf 'a\\377b'").stdout, "a\ufffdb")


@check
def commands_and_file_operations_see_the_same_files(workspace: Workspace, at: Scratch) -> None:
    workspace.write(at / "it's here/in", b"text")
    workspace.exec("cp in out", cwd=at / "it's here")
    expect("What it wrote", workspace.read(at / "it's here/out"), b"text")
    expect("From the root", workspace.exec(f"cat {at.folder}/*/in").stdout, "text")
    with refused("A cwd outside the root", Denied):
        workspace.exec("true", cwd="..")
    with refused("A cwd that is missing", WorkspaceError):
        workspace.exec("true", cwd=at / "nothing")


@check
def a_variable_reaches_one_command_exactly(workspace: Workspace, at: Scratch) -> None:
    value, show = "a 'b' \"$HOME\" `c`\né", 'printf %s "$CHECKED$SET"'
    ran = at.under(env={"SET": "!", "CHECKED": "no"}).exec(show, env={"CHECKED": value})
    expect("With those of the settings", ran.stdout, f"{value}!")
    expect("In the next command", workspace.exec(show).stdout, "")
    with refused("A name that no variable can have", WorkspaceError):
        workspace.exec("true", env={"A;B": ""})


@check
def a_command_ends_when_its_time_runs_out(workspace: Workspace, at: Scratch) -> None:
    ran = workspace.exec(SLOW, timeout=0.3)
    expect("Timed out, with its code", (ran.timed_out, ran.exit_code), (True, 124))
    expect("Whether it finished", "finished" in ran.stdout, False)
    ran = at.under(command_seconds=0.1).exec(SLOW, timeout=60)
    expect("Timed out at command_seconds", ran.timed_out, True)


@check
def a_command_can_be_stopped(workspace: Workspace, at: Scratch) -> None:
    stop = threading.Event()
    threading.Timer(0.2, stop.set).start()
    with suppress(Vanished):  # Some sandboxes can only be hung up on.
        ran = workspace.exec(SLOW, stop=stop)
        expect("Whether it finished", ran.exit_code == 0 or "finished" in ran.stdout, False)


@check
def long_output_loses_its_middle(workspace: Workspace, at: Scratch) -> None:
    ran = at.under(output_bytes=2000).exec("echo first; yes | head -c 100000; echo last")
    expect("Cut, with its code", (ran.is_cut, ran.exit_code), (True, 0))
    expect("Its ends", (ran.stdout[:6], ran.stdout[-5:]), ("first\n", "last\n"))
    expect("Whether it is near output_bytes", len(ran.stdout) < 2500, True)


@check
def no_link_leaves_the_root(workspace: Workspace, at: Scratch) -> None:
    """It only looks, so that a workspace that fails it has done no harm."""
    workspace.exec("ln -s ../.. up; ln -s / top", cwd=at.folder)
    for name in ("up", "top"):
        with refused(f"readdir of the link {name}", Denied):
            workspace.readdir(at / name)
        with refused(f"Reading through the link {name}", Denied):
            workspace.read(at / f"{name}/{at.folder}.nothing")


@check
def a_command_cannot_see_the_token(workspace: Workspace, at: Scratch) -> None:
    ran, settings = workspace.exec("env"), workspace.settings
    expect("Whether env ran", "PATH=" in ran.stdout, True)
    with suppress(MissingCredential):
        if read_credential("token", settings.token_env, settings.token_file) in ran.stdout:
            raise Failed("The token is among a command's variables.")
