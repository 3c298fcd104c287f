"""All that is denied under one root: what the settings say, what is ours, and their other names."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings as console

from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.own import Own, folder_named, workspaces_folder
from tools.workspaces.local.tree import MOST_LINKS, files_under, opened_folder
from tools.workspaces.paths import ROOT, Denials, normal, shown
from tools.workspaces.settings import WorkspaceSettings


class LocalDenials(Denials):
    def __init__(self, root: Path, settings: WorkspaceSettings) -> None:
        self.own = own = Own.now()
        if settings.folder or root.parent != real(workspaces_folder()):
            _check_root(root, own)
        asked = [root / normal(each) for each in settings.deny]
        asked += _git_folders(root) if settings.folder else []
        hidden = _under(root, [*asked, *own.private, *own.database_folders])
        self.hidden = Denials(hidden | _hard_links(root, hidden))
        """From commands. The rest is the console's code, which they may read and run."""
        super().__init__([*self.hidden.prefixes, *_under(root, [*own.code, *own.import_folders])])


def spellings(path: Path) -> list[Path]:
    """The path as it reads at each link on its way, and last the real one. It need not exist."""
    found: list[Path] = []
    here, ahead = Path("/"), list(path.absolute().parts[1:])
    while ahead and len(found) < MOST_LINKS:
        name = ahead.pop(0)
        step = here.parent if name == ".." else here / name
        try:
            target = step.readlink()
        except OSError:
            here = step
            continue
        found.append(step.joinpath(*ahead[: ahead.index("..") if ".." in ahead else None]))
        here, ahead = Path("/"), [*(here / target).parts[1:], *ahead]
    return [*found, here]


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def beyond_agents(paths: Iterable[Path], folder: str | Path | None) -> list[Path]:
    """Those that lead through no workspace. `folder` is one that the settings may not name."""
    named = filter(None, [folder, *(each.folder for each in console.WORKSPACES.values())])
    writable = [real(folder_named(str(each))) for each in named] + [real(workspaces_folder())]
    return [
        path
        for path in paths
        if not any(way.is_relative_to(root) for way in spellings(path) for root in writable)
    ]


def _check_root(root: Path, own: Own) -> None:
    name = shown(str(root))
    if ".git" in root.parts:
        raise WorkspaceError(f"{name} cannot be a workspace, because it is git's own folder.")
    for place in map(real, [*own.private, *own.code]):
        if root.is_relative_to(place):
            raise WorkspaceError(
                f"{name} cannot be a workspace, because {shown(str(place))} holds the console's "
                "own settings, data or code. Choose another folder."
            )
    if root in map(real, own.import_folders):
        raise WorkspaceError(
            f"{name} cannot be a workspace, because the console imports Python code from it. "
            "Work in a copy, or start the console with the `agentops` command of another install."
        )
    if root in map(real, own.database_folders):
        raise WorkspaceError(
            f"{name} cannot be a workspace, because the console's database is in it. "
            "Move the database to a folder of its own."
        )


def _git_folders(root: Path) -> list[Path]:
    """They hold credentials, and hooks that would run outside. A worktree's .git names its own."""
    git = root / ".git"
    with suppress(OSError, ValueError):
        if git.is_file() and (text := git.read_text()).startswith("gitdir: "):
            return [git, root / text.removeprefix("gitdir: ").strip()]
    return [git]


def _under(root: Path, paths: Iterable[Path]) -> set[str]:
    start = f"{root}/".replace("//", "/")
    names = (str(each) for path in paths for each in spellings(path) if each != root)
    return {name.removeprefix(start) for name in names if name.startswith(start)}


def _hard_links(root: Path, prefixes: set[str]) -> set[str]:
    """Other names of denied files. The tree is searched only if there are some."""
    shared = set()
    for prefix in prefixes:
        with suppress(OSError):
            if stat.S_ISREG((status := (root / prefix).lstat()).st_mode) and status.st_nlink > 1:
                shared.add(status.st_ino)
    if not shared:
        return set()
    with opened_folder(root) as top:
        found = files_under(top, ROOT, Denials(prefixes))
        return {path for path, entry, _ in found if entry.inode() in shared}
