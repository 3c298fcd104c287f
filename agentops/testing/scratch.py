"""A copy of a home, with a database of its own, that can be put back as it was."""

import hashlib
import itertools
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from tools.base import database

LEFT_OUT = {"__pycache__", "node_modules"}


@dataclass(frozen=True)
class Saved:
    files: Path
    database: Path


class Scratch:
    """It is a copy and no link, as a toolkit finds `var/` by way of its own `__file__`."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.home, self._folder = source, folder / "home", folder
        self._names = (folder / str(number) for number in itertools.count())
        self._database: Path | None = None
        shutil.copytree(source, self.home, ignore=self._left_out, ignore_dangling_symlinks=True)

    def migrate(self, cache: Path | None) -> None:
        """That takes seconds, so its result is kept until the schema's code changes."""
        kept = cache / f"{_schema_digest()}.sqlite3" if cache else None
        if kept and kept.exists():
            self._use_database(kept)
            return
        self._use_database(None)
        call_command("migrate", interactive=False, verbosity=0)
        if kept:
            for older in set(kept.parent.glob("*.sqlite3")) - {kept}:
                older.unlink(missing_ok=True)
            draft = kept.with_suffix(f".{os.getpid()}")  # Other test processes may do the same.
            _copy_database(draft)
            draft.replace(kept)

    def save(self) -> Saved:
        saved = Saved(next(self._names), next(self._names))
        shutil.copytree(self.home, saved.files, symlinks=True)
        _copy_database(saved.database)
        return saved

    def restore(self, saved: Saved) -> None:
        for path in self.home.iterdir():  # The folder stays, as it may be the current one.
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        shutil.copytree(saved.files, self.home, symlinks=True, dirs_exist_ok=True)
        self._use_database(saved.database)

    def _use_database(self, original: Path | None) -> None:
        """Under a new name each time, as a tool's thread may still be closing the last one."""
        connection.close()
        if self._database:
            self._database.unlink(missing_ok=True)
        self._database = next(self._names)
        if original:
            shutil.copyfile(original, self._database)
        connection.settings_dict["NAME"] = str(self._database)
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
        connection.settings_dict["OPTIONS"]["init_command"] = pragmas

    def _left_out(self, folder: str, names: list[str]) -> list[str]:
        def is_left_out(path: Path) -> bool:
            return (
                path.name.startswith(".")
                or path.name in LEFT_OUT
                or path.resolve().is_relative_to((self.source / "var").resolve())
                or self._folder.is_relative_to(path.resolve())
                or os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110 Never raises.
                or not (path.is_file() or path.is_dir())
                or not os.access(path, os.R_OK)
            )

        return [name for name in names if is_left_out(Path(folder, name))]


def _copy_database(target: Path) -> None:
    connection.ensure_connection()
    with closing(sqlite3.connect(target)) as copy:
        connection.connection.backup(copy)


def _schema_digest() -> str:
    """Of the migrations, and of the code that installs the triggers after them."""
    files = [Path(database.__file__)]
    for app in apps.get_app_configs():
        files += sorted([*Path(app.path).glob("migrations/*.py"), *Path(app.path).glob("apps.py")])
    digest = hashlib.sha256(f"{sys.version}{django.__version__}{settings.INSTALLED_APPS}".encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
