"""Where the console keeps what no agent may change."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from django.conf import settings

from tools.base.paths import expanded
from tools.toolkits.documents.places.off_limits import OffLimits
from tools.workspaces.errors import WorkspaceError

SETTINGS_FILE = "agentops.toml"
HOME_FOLDERS = ("agents", "roles", "skills", "toolkits", "locale")
SOURCE = Path(__file__).parents[3]
PACKAGES = ("agentops", "approvals", "tools", "turns", "templates", "static")


@dataclass(frozen=True)
class Own:
    home: Path
    credentials: list[Path]
    private: list[Path]
    """Neither read nor changed, whether they exist or not."""
    code: list[Path]
    """Never changed."""
    import_folders: list[Path]
    """A file put straight into one could be run. A project in a folder below it could not."""
    database_folders: list[Path]
    """SQLite's files come and go, so only their folder can be guarded."""

    @classmethod
    def now(cls) -> Self:
        home, var = Path(settings.HOME), Path(settings.VAR)
        folders = [home / name for name in HOME_FOLDERS]
        private = [home / SETTINGS_FILE, home / "var", var, *folders, *_links_in(folders)]
        private += [each for each in var.glob("*") if each.is_symlink()]
        private += (credentials := _credential_files(home))

        python, libraries = sysconfig.get_paths(), ("stdlib", "purelib", "platlib", "scripts")
        code = [*(str(SOURCE / name) for name in PACKAGES), *(python[n] for n in libraries)]
        imports = [sys.prefix, sys.base_prefix, str(Path(sys.executable).parent), *sys.path]
        guarded = (_absolute(code), _absolute(imports), _database_folders())
        return cls(home, credentials, private, *guarded)


def workspaces_folder() -> Path:
    return Path(settings.VAR) / "workspaces"


def folder_named(name: str) -> Path:
    """As a setting gives it: from the home, from ~ or in full."""
    return Path(settings.HOME) / expanded(name)


def _absolute(paths: Iterable[str]) -> list[Path]:
    return sorted({Path(each).absolute() for each in paths})


def _credential_files(home: Path) -> list[Path]:
    try:
        return OffLimits(home).credential_files()
    except (OSError, ValueError):
        raise WorkspaceError(
            f"{SETTINGS_FILE} cannot be read, so the credentials that it names cannot be guarded. "
            "Mend it, and try again."
        ) from None


def _links_in(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        for parent, below, files in os.walk(folder):
            yield from filter(Path.is_symlink, (Path(parent, name) for name in below + files))


def _database_folders() -> list[Path]:
    names = (
        str(each["NAME"]) for each in settings.DATABASES.values() if "sqlite" in each["ENGINE"]
    )
    return [Path(name).parent for name in names if name.startswith("/")]
