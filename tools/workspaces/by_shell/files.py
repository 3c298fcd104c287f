"""Single files and folders. Each script checks the links and acts in the same round trip."""

import gzip
import io
from pathlib import PurePosixPath

from tools.base.limits import MB
from tools.workspaces.by_shell.channel import Channel
from tools.workspaces.by_shell.scripts import SCRATCH, Exit, follow, locate, refusing
from tools.workspaces.errors import Denied, Missing, WorkspaceError
from tools.workspaces.interface import Stat
from tools.workspaces.paths import ROOT, normal, shown

READ_BYTES = 8 * MB

FOUND = f'[ -e "$p" ] || [ -L "$p" ] || exit {Exit.MISSING}'
WRITE = f"""
[ -f "$p" ] || {{ [ ! -e "$p" ] && [ ! -L "$p" ]; }} || exit {Exit.NOT_A_FILE}
mkdir -p "${{p%/*}}" || exit
new=${{p%/*}}/$scratch
input >"$new" && {{ [ ! -e "$p" ] || chmod --reference="$p" "$new"; }} && mv -fT "$new" "$p" ||
  {{ rm -f "$new"; exit 1; }}"""
# Our own server takes away a placeholder, unless it has lost its mark: see local/shell.
MAKE_FOLDER = f"""
[ -d "$p" ] || [ ! -e "$p" ] || exit {Exit.NOT_A_FOLDER}
mkdir -p "$p" || exit
find "$p" -maxdepth 0 -perm -1000 ! -perm /022 -exec chmod -t {{}} +; true"""
REMOVE_ONE = f"""
if [ -L "$p" ] || [ ! -d "$p" ]; then rm -f "$p"; exit; fi
[ -z "$(find "$p" -mindepth 1 -printf x -quit)" ] || exit {Exit.NOT_EMPTY}
rmdir "$p" """
REMOVE_ALL = f"""
if [ -L "$p" ] || [ ! -d "$p" ]; then rm -f "$p"; exit; fi
rm -rf "$p" 2>/dev/null || {{ chmod -R u+rwX "$p"; rm -rf "$p"; }} || exit {Exit.HALF_DONE}"""


class Files(Channel):
    def read(self, path: str) -> bytes:
        path = self.denials.check(path)
        version, content = self._piece(path, 0)
        if (size := int(version.split()[0])) > (most := self.settings.file_bytes):
            raise WorkspaceError(f"'{shown(path)}' has {size:,} bytes. file_bytes is {most:,}.")
        for start in range(READ_BYTES, size, READ_BYTES):
            later, piece = self._piece(path, start)
            content += piece if later == version else b""
        if len(content) != size:
            raise WorkspaceError(f"'{shown(path)}' changed while it was read. Read it again.")
        return content

    def _piece(self, path: str, start: int) -> tuple[bytes, bytes]:
        script = f"""{FOUND}
[ -f "$p" ] || exit {Exit.NOT_A_FILE}
set -- $(find "$p" -printf '%s %i %T@'); echo "$*"
[ "$1" -gt {self.settings.file_bytes} ] ||
  dd if="$p" bs={READ_BYTES} skip={start // READ_BYTES} count=1 iflag=fullblock status=none"""
        version, _, piece = self._ask(follow(path), script, path)[1].partition(b"\n")
        return version, piece

    def write(self, path: str, content: bytes) -> None:
        path = self.denials.check(path)
        self._run_with(io.BytesIO(gzip.compress(content, 1)), follow(path) + WRITE, path)

    def stat(self, path: str) -> Stat:
        path = self.denials.check(path)
        script = f"""{FOUND}; find "$p" -maxdepth 0 -printf '%y %s %T@'"""
        kind, size, seconds = self._ask(locate(path), script, path)[1].split()
        return Stat(kind == b"f", kind == b"d", kind == b"l", int(size), int(float(seconds) * 1000))

    def readdir(self, path: str = ".") -> list[str]:
        path = self.denials.check(path)
        script = f"""{FOUND}
[ -d "$p" ] || exit {Exit.NOT_A_FOLDER}
find "$p" -mindepth 1 -maxdepth 1 ! -name '{SCRATCH}*' -printf '%f\\0'"""
        real, answer = self._ask(follow(path), script, path)
        names = answer.decode(errors="replace").split("\0")[:-1]
        return sorted(name for name in names if not self.denials.covers(normal(f"{real}/{name}")))

    def exists(self, path: str) -> bool:
        try:
            self.stat(path)
        except Missing:
            return False
        return True

    def mkdir(self, path: str) -> None:
        path = self.denials.check(path)
        self._run(follow(path) + MAKE_FOLDER, path)

    def rm(self, path: str, *, recursive: bool = False) -> None:
        if (path := self.denials.check(path)) == ROOT:
            raise Denied("The workspace's root cannot be removed.")
        above = {str(up) for each in self.denials.prefixes for up in PurePosixPath(each).parents}
        guard = f"{locate(path)}\n{FOUND}\n{refusing(above, '/', Exit.HOLDS_DENIED)}"
        self._run(guard + (REMOVE_ALL if recursive else REMOVE_ONE), path)
