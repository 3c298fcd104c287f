"""Where the console keeps what no agent may change."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from django.conf import settings

from tools.toolkits.documents.places.off_limits import OffLimits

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
        private += (credentials := OffLimits(home).credential_files())

        libraries = ("stdlib", "purelib", "platlib", "scripts")
        code = [SOURCE / name for name in PACKAGES] + [sysconfig.get_path(n) for n in libraries]
        imports = [sys.prefix, sys.base_prefix, Path(sys.executable).parent, *sys.path]
        guarded = (_existing(code), _existing(imports), _database_folders())
        return cls(home, credentials, private, *guarded)


def workspaces_folder() -> Path:
    return Path(settings.VAR) / "workspaces"


def folder_named(name: str) -> Path:
    """As a setting gives it: from the home, from ~ or in full."""
    return Path(settings.HOME) / os.path.expanduser(name)  # noqa: PTH111


def _existing(paths: list[Path | str]) -> list[Path]:
    return sorted({Path(each).absolute() for each in paths if os.access(each or ".", os.F_OK)})


def _links_in(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        for parent, below, files in os.walk(folder):
            yield from filter(Path.is_symlink, (Path(parent, name) for name in below + files))


def _database_folders() -> list[Path]:
    names = (
        str(each["NAME"]) for each in settings.DATABASES.values() if "sqlite" in each["ENGINE"]
    )
    return [Path(name).parent for name in names if name.startswith("/")]
