"""Where a repository is: a URL, ssh's `user@host:path`, or a folder of this machine."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tools.base.paths import expanded
from tools.workspaces.errors import WorkspaceError

SHORT_SSH = re.compile(r"(?:[\w.-]+@)?(\w[\w.-]*):(?!:|//)(.+)")


@dataclass(frozen=True)
class Address:
    url: str
    """It holds no password, so it can be shown."""
    scheme: str
    host: str
    path: str

    @classmethod
    def of(cls, given: str, relative_to: Path) -> "Address":
        if short := SHORT_SSH.fullmatch(given):
            return cls(given, "ssh", short[1].lower(), short[2])
        if "://" not in given and "::" not in given:
            return cls._folder(relative_to / expanded(given))
        parts = urlsplit(given)
        if parts.scheme == "file":
            return cls._folder(Path(unquote(parts.path)))
        if parts.scheme not in ("http", "https", "ssh") or not parts.hostname:
            raise WorkspaceError("A repository must be a path, or an https or ssh URL.")
        user = f"{parts.username}@" if parts.scheme == "ssh" and parts.username else ""
        url = f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"
        return cls(url, parts.scheme, parts.hostname, parts.path)

    @classmethod
    def _folder(cls, path: Path) -> "Address":
        return cls(str(path.resolve()), "file", "", str(path.resolve()))

    @property
    def project(self) -> str:
        """`owner/name`, if the URL ends so."""
        found = re.search(r"(?:^|/)([\w-][\w.-]*/[\w.-]+?)(\.git)?/?$", self.path)
        return found[1] if found and self.host else ""
