"""What every script that we send begins with, and how its answer comes back.

A sandbox hands back text, and may cut it. So an answer travels as gzip in base64: any bytes arrive
intact, and a loss fails gzip's checksum.
"""

import base64
import re
import unicodedata
import zlib
from collections.abc import Iterable
from enum import IntEnum

from tools.base.limits import KB, MB
from tools.base.text import shorten, storable
from tools.workspaces.errors import Denied, Missing, Vanished, WorkspaceError
from tools.workspaces.interface import Ran
from tools.workspaces.paths import ROOT, Denials, shown

LONGEST_SCRIPT = 124 * KB
"""Linux takes 128 KB in one argument."""
LONGEST_ANSWER = 48 * MB
LONGEST_UNPACKED = 256 * MB
PROGRAMS = "base64 find grep gzip realpath sha256sum tar timeout xargs"
SCRATCH = ".agentops-upload-"


class Exit(IntEnum):
    OUTSIDE = 71
    DENIED = 72
    HOLDS_DENIED = 73
    MISSING = 74
    NOT_A_FILE = 75
    NOT_A_FOLDER = 76
    NOT_EMPTY = 77
    UNDER_A_LINK = 78
    HALF_DONE = 79
    ILL_EQUIPPED = 80


FAILURES: dict[int, tuple[type[Exception], str]] = {
    Exit.OUTSIDE: (Denied, "'{path}' leaves the workspace through a link."),
    Exit.DENIED: (Denied, "'{path}' is denied in this workspace."),
    Exit.HOLDS_DENIED: (Denied, "'{path}' holds a path that is denied in this workspace."),
    Exit.MISSING: (Missing, "There is no file or folder '{path}'."),
    Exit.NOT_A_FILE: (WorkspaceError, "'{path}' is not a file."),
    Exit.NOT_A_FOLDER: (WorkspaceError, "'{path}' is not a folder."),
    Exit.NOT_EMPTY: (WorkspaceError, "'{path}' is not empty. To remove it all, set recursive."),
    Exit.UNDER_A_LINK: (Denied, "The archive has files under a link of the workspace."),
    Exit.HALF_DONE: (Vanished, "The work on '{path}' failed, perhaps half way. {said}"),
    Exit.ILL_EQUIPPED: (WorkspaceError, "The sandbox needs GNU's {said}. Add it to its image."),
}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def literal(text: str) -> str:
    """As a pattern of `find` that fits only this text."""
    return re.sub(r"[*?\[\]\\]", r"\\\g<0>", text)


def refusing(paths: Iterable[str], ending: str, status: Exit) -> str:
    """A command that exits if `$p/` is one of these, in any letter case, with this ending."""
    # A pattern knows only ASCII's letters, so the usual spellings of others are listed.
    cased = {way for each in paths for way in (each, each.lower(), each.upper())}
    spelt = {unicodedata.normalize(form, each) for each in cased for form in ("NFC", "NFD")}
    patterns = "|".join(sorted({f"./{_any_case(each)}{ending}" for each in cased | spelt}))
    return f"case $p/ in {patterns}) exit {status};; esac" if patterns else ":"


def _any_case(path: str) -> str:
    parts = re.findall("([A-Za-z])|([^A-Za-z]+)", path)
    return "".join(f"[{one.lower()}{one.upper()}]" if one else quoted(rest) for one, rest in parts)


def prelude(denials: Denials) -> str:
    """`follow PATH` sets $p to where its links lead, from the root, or refuses it.

    A dot is echoed after each name, or the shell would drop any newlines at its end.
    """
    return f"""
for p in {PROGRAMS}; do
  command -v $p >/dev/null || {{ echo $p >&2; exit {Exit.ILL_EQUIPPED}; }}
done
root=$(pwd -P; echo .); root=${{root%??}}; root=${{root%/}}
allow() {{ {refusing(denials.prefixes, "/*", Exit.DENIED)}; }}
follow() {{
  p=$(realpath -m -- "$1" && echo .) || exit; p=${{p%??}}
  case $p/ in "$root"/*) p=.${{p#"$root"}};; *) exit {Exit.OUTSIDE};; esac
  allow
}}
"""


def follow(path: str) -> str:
    return f"follow {quoted(f'./{path}')}"


def locate(path: str) -> str:
    """As `follow`, but a link at its end stays the link."""
    folder, _, name = path.rpartition("/")
    return follow(path) if path == ROOT else f"{follow(folder)}; p=$p/{quoted(name)}; allow"


def framed(script: str, denials: Denials) -> str:
    return f"""export LC_ALL=C; {prelude(denials)}
{{ (
{script}
) </dev/null; printf '\\000%s' $?; }} | gzip -1 | base64"""


def answer_of(ran: Ran, path: str) -> bytes:
    """What a framed script printed, if it ended well."""
    if ran.exit_code == Exit.ILL_EQUIPPED:
        raise failure(ran.exit_code, path, ran.stderr)
    unpacking = zlib.decompressobj(wbits=31)
    try:
        output = unpacking.decompress(base64.b64decode(ran.stdout), LONGEST_UNPACKED)
    except (ValueError, zlib.error):
        output = b""
    answer, _, status = output.rpartition(b"\0")
    if unpacking.eof and status.isdigit():
        if int(status):
            raise failure(int(status), path, ran.stderr)
        return answer
    if ran.exit_code == 0 and len(ran.stdout) > KB:  # No script that writes says that much.
        raise WorkspaceError("The sandbox cut its answer short. Ask for less at once.")
    how = "ran out of time" if ran.timed_out else f"broke off with status {ran.exit_code}"
    raise Vanished(f"The sandbox's work on '{shown(path)}' {how}. {_said(ran.stderr)}".strip())


def failure(status: int, path: str, stderr: str) -> Exception:
    kind, words = FAILURES.get(status, (WorkspaceError, "The sandbox failed on '{path}'. {said}"))
    return kind(words.format(path=shown(path), said=_said(stderr)).strip())


def _said(stderr: str) -> str:
    return shorten(storable(stderr.strip()), 500)
