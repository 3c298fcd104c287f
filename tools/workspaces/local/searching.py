"""Searching with the system's grep, which is fast, and can be killed when a pattern is not.

It is handed open files and folders, never a path that a command could turn into a link, and below
them it follows no link. It never reads a denied file: how long it took would tell of the content.
"""

import os
import re
import resource
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO

from tools.base.limits import KB, MB
from tools.base.text import is_storable
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Found, Match
from tools.workspaces.local.files import opened_file
from tools.workspaces.local.globbing import Glob, name_fits
from tools.workspaces.local.locating import Locator, Spot
from tools.workspaces.local.tree import entries_of, joined, legible, opened_folder
from tools.workspaces.paths import folded, shown

SECONDS = 30.0
MEMORY = 1024 * MB
LONGEST_LINE = 2000
MOST_SORTED = 2000
"""Up to this many matches, those that are kept are the first by path."""
FOLDERS_AT_ONCE = 128


class Search:
    def __init__(
        self, locator: Locator, pattern: str, glob: str, ignore_case: bool, limit: int
    ) -> None:
        if not is_storable(pattern + glob) or len(pattern + glob) > 16 * KB:
            raise WorkspaceError("The pattern is too long, or holds a character that it cannot.")
        if not (grep := shutil.which("grep", path=os.defpath)):
            raise WorkspaceError("This machine has no grep. Install it.")
        self._locator, self._limit = locator, limit
        self._names = glob.rpartition("/")[2] or "*"
        self._paths = Glob(glob) if "/" in glob else None
        self._command = [grep, "-rnHIEs", "--null", "--devices=skip", f"--regexp={pattern}"]
        self._command += ["-i"] * ignore_case + [f"--include={self._names}"] * bool(glob)
        self._command += ["--exclude-dir=.git", "--exclude=.git"]
        # Bytes will do unless a character is counted, and they find lines in older encodings too.
        is_plain = pattern.isascii() and not re.search(r"[.\[]|\\[wWbB<>]", pattern)
        self._locale = "C" if is_plain else "C.UTF-8"
        self._deadline = time.monotonic() + SECONDS
        self._matches: list[Match] = []

    def under(self, path: str) -> Found[Match]:
        with self._locator.at(path) as spot:
            if stat.S_ISDIR(spot.status().st_mode):
                with opened_folder(spot.name, spot.folder) as folder:
                    self._folder(folder, spot.path)
            else:
                self._file(spot)
        found = sorted(self._matches, key=lambda match: (match.path, match.line))
        return Found(found[: self._limit], len(found) > self._limit)

    @property
    def _has_enough(self) -> bool:
        return len(self._matches) > max(self._limit, MOST_SORTED)

    def _file(self, spot: Spot) -> None:
        with opened_file(spot) as file:
            if name_fits(spot.name, self._names):
                self._run(["--label=file", "-"], {"file": spot.path}, stdin=file)

    def _folder(self, folder: int, path: str) -> None:
        denials = self._locator.denials
        if not denials.lie_under(path):
            self._inside(folder, path, [])
            return
        entries = entries_of(folder)
        last = {each.rpartition("/")[2] for each in denials.prefixes}
        lookalikes = set(map(folded, last))
        named = last | {each.name for each in entries if folded(each.name) in lookalikes}
        denied = {name for name in named if denials.covers(joined(path, name))}
        skipped = [f"--exclude={_literal(name)}" for name in denied]
        self._inside(folder, path, [*skipped, "--exclude-dir=*"])

        below = {each.name for each in entries if each.is_dir(follow_symlinks=False)}
        names = sorted(below - denied - {".git"})
        for start in range(0, len(names), FOLDERS_AT_ONCE):
            self._folders(folder, path, names[start : start + FOLDERS_AT_ONCE])

    def _folders(self, parent: int, path: str, names: list[str]) -> None:
        with ExitStack() as stack:
            whole: dict[int, str] = {}
            for name in names:
                try:
                    folder = stack.enter_context(opened_folder(name, parent))
                except (FileNotFoundError, NotADirectoryError, PermissionError):
                    continue
                if self._locator.denials.lie_under(below := joined(path, name)):
                    self._folder(folder, below)
                else:
                    whole[folder] = below
            if places := {self._address(fd, below): below for fd, below in whole.items()}:
                self._run(list(places), places, folders=tuple(whole))

    def _inside(self, folder: int, path: str, options: list[str]) -> None:
        self._run(options, {"": path}, folders=(folder,), cwd=self._address(folder, path))

    def _address(self, folder: int, path: str) -> str:
        if sys.platform == "linux":
            return f"/proc/self/fd/{folder}"
        return str(self._locator.root / path)  # Here no confined command exists to race with.

    def _run(
        self,
        arguments: list[str],
        places: dict[str, str],
        *,
        folders: tuple[int, ...] = (),
        cwd: str = "/",
        stdin: IO[bytes] | int = subprocess.DEVNULL,
    ) -> None:
        if self._has_enough:
            return
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(
                [*self._command, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=cwd,
                env={"LC_ALL": self._locale},
                pass_fds=folders,
            ) as grep:
                self._collect(grep, places)
            errors.seek(0)
            complaint = errors.read(KB).decode(errors="replace").rpartition("grep: ")[2].strip()
        if grep.returncode < 0 and not self._has_enough:
            raise WorkspaceError("The search took too long. Simplify the pattern, or give a path.")
        if grep.returncode > 1 and complaint and not complaint.startswith("warning"):
            raise WorkspaceError(
                f"The pattern cannot be used, as grep -E says: {shown(complaint)}."
            )

    def _collect(self, grep: subprocess.Popen[bytes], places: dict[str, str]) -> None:
        if sys.platform == "linux":
            with suppress(OSError):  # The second still holds if we are killed.
                resource.prlimit(grep.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
                resource.prlimit(grep.pid, resource.RLIMIT_CPU, (int(SECONDS) + 1,) * 2)
        timer = threading.Timer(self._deadline - time.monotonic(), grep.kill)
        timer.start()
        try:
            for name, line, text in _records(grep.stdout):
                path = legible(_path_of(name, places))
                if not self._paths or self._paths.fits(path):
                    self._matches.append(Match(path, line, text))
                if self._has_enough:
                    grep.kill()
                    break
            grep.wait()
        finally:
            timer.cancel()
            grep.kill()


def _literal(name: str) -> str:
    return re.sub(r"([*?\[\]\\])", r"\\\1", name)


def _path_of(name: str, places: dict[str, str]) -> str:
    if "" in places:
        return joined(places[""], name.removeprefix("./"))
    start = name
    while start and start not in places:
        start = start.rpartition("/")[0]
    return places[start] + name[len(start) :]


def _records(output: IO[bytes] | None) -> Iterator[tuple[str, int, str]]:
    """Each is NAME, a zero byte, NUMBER:TEXT and a newline. A name may hold newlines too."""
    record = b""
    while output and (piece := output.readline(64 * KB)):
        name, is_named, rest = (record := record + piece).partition(b"\0")
        if not is_named:
            continue
        while piece and not piece.endswith(b"\n"):
            piece = output.readline(64 * KB)
        number, _, text = rest.partition(b":")
        if number.isdigit():
            line = text.rstrip(b"\r\n").decode(errors="replace")[:LONGEST_LINE]
            yield os.fsdecode(name), int(number), line
        record = b""
