"""From a path to an open folder and a name in it. We follow the links; the kernel never does."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tools.workspaces.errors import Denied, Missing, WorkspaceError
from tools.workspaces.local.tree import MOST_LINKS, opened_folder
from tools.workspaces.paths import ROOT, Denials, shown


@dataclass(frozen=True)
class Spot:
    folder: int
    name: str
    path: str
    """From the root, through no link."""

    def status(self) -> os.stat_result:
        return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)

    def status_if_any(self) -> os.stat_result | None:
        with suppress(FileNotFoundError):
            return self.status()
        return None


@dataclass(frozen=True)
class Locator:
    root: Path
    seen_at: Path
    """Where commands see the root, and so how their absolute links begin."""
    denials: Denials

    @contextmanager
    def at(self, path: str, *, follow: bool = True, make_folders: bool = False) -> Iterator[Spot]:
        """What the system refuses, here or in the block, becomes a WorkspaceError."""
        try:
            with ExitStack() as stack:
                yield self._find(stack, path, follow, make_folders)
        except FileNotFoundError:
            raise Missing(f"There is no {shown(path)} in the workspace.") from None
        except NotADirectoryError:
            kind = WorkspaceError if make_folders else Missing
            raise kind(f"A part of {shown(path)} is not a folder.") from None
        except OSError as error:
            raise WorkspaceError(f"{shown(path)}: {error.strerror}.") from None

    def _find(self, stack: ExitStack, path: str, follow: bool, make_folders: bool) -> Spot:
        ahead, links = list(PurePosixPath(self.denials.check(path)).parts), 0
        folders = [stack.enter_context(opened_folder(self.root))]
        names: list[str] = []
        while ahead:
            if (name := ahead.pop(0)) == "..":
                if not names:
                    raise _leads_out(path)
                del names[-1], folders[-1]
                continue
            spot = Spot(folders[-1], name, self._allowed(path, [*names, name]))
            if not ahead and not follow:
                return spot
            status = spot.status_if_any()
            if status and stat.S_ISLNK(status.st_mode):
                if (links := links + 1) > MOST_LINKS:
                    raise OSError(errno.ELOOP, "Its links go round in a circle")
                target = PurePosixPath(os.readlink(name, dir_fd=spot.folder))
                if target.is_absolute():
                    target = self._from_root(path, target)
                    del names[:], folders[1:]
                ahead[:0] = target.parts
                continue
            if not ahead:
                return spot
            if not status:
                self._allowed(path, [*names, name, *ahead])
                if make_folders and ".." not in ahead:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=spot.folder)
            folders.append(stack.enter_context(opened_folder(name, spot.folder)))
            names.append(name)
        return Spot(folders[-1], ".", "/".join(names) or ROOT)

    def _allowed(self, asked: str, names: list[str]) -> str:
        if self.denials.covers(path := "/".join(names)):
            raise Denied(f"'{shown(asked)}' leads to a path that is denied in this workspace.")
        return path

    def _from_root(self, asked: str, target: PurePosixPath) -> PurePosixPath:
        for start in (self.root, self.seen_at):
            if target.is_relative_to(start):
                return target.relative_to(start)
        raise _leads_out(asked)


def _leads_out(path: str) -> Denied:
    return Denied(f"'{shown(path)}' leaves the workspace through a link.")
