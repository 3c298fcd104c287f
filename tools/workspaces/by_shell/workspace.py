"""Operations on whole trees. Grep, glob, walk and digests take one round trip each."""

import gzip
import io
import re
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tools.base.text import is_storable
from tools.workspaces.by_shell import globs
from tools.workspaces.by_shell.archives import repack
from tools.workspaces.by_shell.channel import INLINE_BYTES
from tools.workspaces.by_shell.files import FOUND, Files
from tools.workspaces.by_shell.scripts import SCRATCH, Exit, follow, literal, prelude, quoted
from tools.workspaces.errors import Denied, WorkspaceError
from tools.workspaces.interface import MOST_FOUND, Entry, Found, Match
from tools.workspaces.local.globbing import Glob
from tools.workspaces.local.searching import LONGEST_LINE
from tools.workspaces.paths import LONGEST, ROOT

MATCH = re.compile(r"\./([^\0]+)\0(\d+):([^\n]*)\n")
DIGEST = re.compile(r"([0-9a-f]{64})  \./([^\0]+)\0")

# Of these paths, it prints those that exist behind no link, and allowed files behind one.
REACHABLE = r"""seen=; for each do
  folder=${each%/*}
  [ "$folder" = "$seen" ] || { seen=$folder; real=$(follow "$folder"; printf %s/ "$p"); }
  if [ "$real" != "$folder/" ]; then
    [ -n "$real" ] && [ -f "$each" ] && (p=$real${each##*/}; allow) || continue
  fi
  [ -e "$each" ] && printf '%s\000' "$each"
done; true"""


class ShellWorkspace(Files):
    """A subclass gives `_exec` and `_put`, as `Channel` describes them.

    The sandbox needs `sh` and GNU's coreutils, findutils, grep, gzip and tar.
    """

    def grep(
        self,
        pattern: str,
        *,
        path: str = ".",
        glob: str = "",
        ignore_case: bool = False,
        limit: int = MOST_FOUND,
    ) -> Found[Match]:
        path = self.denials.check(path)
        if not is_storable(pattern + glob):
            raise WorkspaceError("A pattern must be text, with no NUL.")
        # As in a local search: bytes will do unless a character is counted.
        is_plain = pattern.isascii() and not re.search(r"[.\[]|\\[wWbB<>]", pattern)
        options = f"-E{'i' * ignore_case} -e {quoted(pattern)}"
        grep = f"env LC_ALL={'C' if is_plain else 'C.UTF-8'} grep {options}"
        # Between two NULs lie one match and the next one's path, so `head` counts matches.
        script = f"""{FOUND}
{grep}; [ $? -lt 2 ] || exit 1
LC_ALL=C.UTF-8 find "$p" {self._pruned()} -type f {_named(glob)} -print0 | sort -z |
  xargs -0r {grep} -HInZs -m {limit + 1} 2>/dev/null |
  cut -b -{LONGEST + 4 * LONGEST_LINE + 32} | head -zn {limit + 2}"""
        answer = self._ask(follow(path), script, path)[1].decode(errors="replace")
        matches = [
            Match(name, int(line), text.rstrip("\r")[:LONGEST_LINE])
            for name, line, text in MATCH.findall(answer)
            if not self.denials.covers(name)
        ]
        return Found(matches[:limit], len(matches) > limit)

    def glob(self, pattern: str, *, limit: int = MOST_FOUND) -> Found[str]:
        wanted, (folder, depth) = Glob(pattern), globs.reach(pattern)
        deepest = f"-maxdepth {depth}" if depth else ""
        script = f"""{self._reachable()} {quoted(folder)} | grep -qz '' || exit 0
find {quoted(folder)} {deepest} {self._pruned()} -type f -print0; true"""
        listed = self._run(script, ROOT).decode(errors="replace").split("\0")[:-1]
        below = (each.removeprefix("./") for each in listed if each != folder)
        paths = sorted(path for path in below if wanted.fits(path) and self._shows(path))
        return Found(paths[:limit], len(paths) > limit)

    def walk(self) -> dict[str, Entry]:
        printed = r"\( -type f -o -type l \) -printf '%P\0%y %m %s\0%l\0'"
        answer = self._run(f"find . -ignore_readdir_race {self._pruned()} {printed}", ROOT)
        fields = answer.decode(errors="surrogateescape").split("\0")[:-1]
        rows = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
        return {path: _entry(facts, to) for path, facts, to in sorted(rows) if self._shows(path)}

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        asked = {}
        for path in paths:
            with suppress(Denied):
                asked[path] = self.denials.check(path)
        if not asked:
            return {}
        found = f'find "$@" {self._pruned(git=False)} -type f -print0'
        script = f"""input | xargs -0r {self._reachable()} |
  xargs -0r sh -c {quoted(found)} sh | xargs -0r sha256sum -z; true"""
        answer = self._run_with(_short_list(set(asked.values())), script, ROOT)
        known = {path: digest for digest, path in DIGEST.findall(answer.decode(errors="replace"))}
        return {
            path: known[real]
            for path, real in asked.items()
            if real in known and not self.denials.covers(real)
        }

    def unpack(self, archive: Path) -> None:
        with tempfile.TemporaryFile() as packed:
            with gzip.open(packed, "wb", compresslevel=1) as plain:
                length = repack(archive, self.denials, plain)  # type: ignore[arg-type]
            script = f"""input >/dev/null || exit
input 2>/dev/null | head -c {length} |
  xargs -0r sh -c 'for p do [ ! -L "$p" ] || exit; done' sh || exit {Exit.UNDER_A_LINK}
input | tail -c +{length + 1} | tar -xpm --no-same-owner -f - || exit {Exit.HALF_DONE}"""
            self._run_with(packed, script, ROOT)

    def _pruned(self, *, git: bool = True) -> str:
        """The start of an expression of `find`."""
        denied = "".join(f" -o -ipath {quoted(literal(f'./{p}'))}" for p in self.denials.prefixes)
        return f"\\( -name '{SCRATCH}*'{' -o -name .git' if git else ''}{denied} \\) -prune -o"

    def _reachable(self) -> str:
        return f"sh -c {quoted(prelude(self.denials) + REACHABLE)} sh"

    def _shows(self, path: str) -> bool:
        return not self.denials.covers(path) and ".git" not in path.split("/")


def _named(glob: str) -> str:
    if "/" in glob:
        return f"-regextype posix-extended -regex {quoted(globs.expression(glob))}"
    return f"-name {quoted(glob)}" if glob else ""


def _entry(facts: str, target: str) -> Entry:
    kind, mode, size = facts.split()
    if kind == "l":
        return Entry("link", int(size), target)
    return Entry("executable" if int(mode, 8) & 0o100 else "file", int(size))


def _short_list(paths: set[str]) -> io.BytesIO:
    """These paths, or the folders that hold them if so many would not fit in one command."""
    while True:
        names = (ROOT if each == ROOT else f"./{each}" for each in sorted(paths))
        packed = gzip.compress("".join(f"{name}\0" for name in names).encode())
        if len(packed) <= INLINE_BYTES:
            return io.BytesIO(packed)
        depth = max(each.count("/") for each in paths)
        paths = {"/".join(each.split("/")[:depth]) or ROOT for each in paths}
