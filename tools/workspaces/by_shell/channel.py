"""The two things that a sandbox must do, and how scripts and their input travel over them."""

import base64
import posixpath
import secrets
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from threading import Event
from typing import IO

from tools.base.limits import KB, MB
from tools.workspaces.by_shell import scripts
from tools.workspaces.by_shell.commands import GRACE_SECONDS, Command
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError
from tools.workspaces.interface import Ran, Workspace
from tools.workspaces.paths import normal
from tools.workspaces.settings import WorkspaceSettings

SCRIPT_SECONDS = 300
INLINE_BYTES = 64 * KB
PIECE_BYTES = 4 * MB


class Channel(Workspace):
    def __init__(self, root: str, settings: WorkspaceSettings) -> None:
        """`root` is a folder that exists, as the sandbox names it: `/home/user/work`."""
        super().__init__(settings)
        self.root = root

    @abstractmethod
    def _exec(
        self,
        command: str,
        cwd: str,
        env: Mapping[str, str],
        timeout: float,
        stop: Event | None,
        output_bytes: int,
    ) -> Ran:
        """Run it once with `sh -c`. `cwd` is `self.root`, and all else has been checked.

        The command keeps to its own time, and `timeout` is a later limit. Keep at least
        `output_bytes` of each stream, and set `is_cut` if you drop any. Raise Unreachable or
        WorkspaceError only if it did not start, and otherwise Vanished.
        """

    @abstractmethod
    def _put(self, path: str, content: bytes) -> None:
        """Store a new file of 4 MB at most. `path` is `self.root`, a slash and a plain name."""

    @property
    def why_no_shell(self) -> str:
        is_off = self.settings.shell == "off"
        return "This workspace's settings turn its shell off." if is_off else ""

    def exec(
        self,
        command: str,
        *,
        cwd: str = ".",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        stop: Event | None = None,
    ) -> Ran:
        if why := self.why_no_shell:
            raise WorkspaceError(why)
        chosen, began = self.settings, time.monotonic()
        most = chosen.command_seconds
        seconds = most if timeout is None else min(timeout, most)
        held = Command(command, self.denials.check(cwd), {**chosen.env, **(env or {})}, seconds)
        script, limit = _fitting(held.script(self.denials)), seconds + GRACE_SECONDS
        ran = self._exec(script, self.root, held.outer_env, limit, stop, chosen.output_bytes)
        return held.result(ran, took=time.monotonic() - began, output_bytes=chosen.output_bytes)

    def _run(self, script: str, path: str) -> bytes:
        """One round trip. `path` is what an error names."""
        framed = _fitting(scripts.framed(script, self.denials))
        ran = self._exec(framed, self.root, {}, SCRIPT_SECONDS, None, scripts.LONGEST_ANSWER)
        try:
            return scripts.answer_of(ran, path)
        except WorkspaceError:
            self.denials.check(path)  # With its answer, the sandbox may have said what it denies.
            raise

    def _ask(self, finding: str, script: str, path: str) -> tuple[str, bytes]:
        """Run a script that only reads $p. Return where that really is, and the answer."""
        answer = self._run(f"{finding}\nprintf '%s\\000' \"$p\"\n{script}", path)
        place, _, rest = answer.partition(b"\0")
        real = normal(place.decode(errors="replace"))
        if self.denials.covers(real):  # It may have come with this answer.
            raise scripts.failure(scripts.Exit.DENIED, path, "")
        return real, rest

    def _run_with(self, packed: IO[bytes], script: str, path: str) -> bytes:
        """In the script, `input` prints what this gzip file holds, and $scratch is a free name."""
        scratch = f"{scripts.SCRATCH}{secrets.token_hex(8)}"
        size = packed.seek(0, 2)
        packed.seek(0)
        if size <= INLINE_BYTES:
            source = f"printf %s {base64.b64encode(packed.read()).decode()} | base64 -d"
        else:
            self._upload(packed, scratch)
            source = f"cat ./{scratch}.*"
        given = f"""scratch={scratch}; trap 'rm -f ./{scratch}.*' EXIT
input() {{ {source} | gzip -d; }}"""
        return self._run(f"{given}\n{script}", path)

    def _upload(self, packed: IO[bytes], scratch: str) -> None:
        try:
            for number, piece in enumerate(iter(lambda: packed.read(PIECE_BYTES), b"")):
                self._put(posixpath.join(self.root, f"{scratch}.{number:06}"), piece)
        except Vanished as error:  # Nothing but scratch files can have been written.
            raise Unreachable(str(error)) from None
        except WorkspaceError:
            with suppress(WorkspaceError, Unreachable, Vanished):
                self._run(f"rm -f ./{scratch}.*", ".")
            raise


def _fitting(script: str) -> str:
    if len(script.encode()) > scripts.LONGEST_SCRIPT:
        raise WorkspaceError("That is too long for a command line. Put it in a file.")
    return script
