"""The file: a ZIP of `manifest.json`, `keys.json` and one `tables/NAME.jsonl` for each table."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipFile

from django.core.management import CommandError
from pydantic import AwareDatetime, BaseModel, ValidationError

from tools.base.paths import expanded
from tools.base.text import visible

FORMAT, VERSION = "agentops-backup", 1
MANIFEST, KEYS = "manifest.json", "keys.json"
LARGEST_MANIFEST = 2**24
METHODS = (ZIP_STORED, ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA)
ENCRYPTED = 0x1
# What the zipfile module raises for one flipped bit depends on where that is.
DAMAGE = (BadZipFile, zlib.error, LZMAError, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Member(BaseModel):
    lines: int
    sha256: str


class Table(Member):
    columns: list[str]


class Versioned(BaseModel):
    """All that a manifest of any release is sure to have."""

    version: int


class Manifest(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    release: str
    database: str
    taken_at: AwareDatetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    fingerprints: dict[str, list[str]]
    """Of the keys that the rows need, by kind."""
    keys: Member | None

    @property
    def rows(self) -> int:
        return sum(each.lines for each in self.tables.values())


def member_of(table: str) -> str:
    return f"tables/{table}.jsonl"


def add(archive: ZipFile, name: str, lines: Iterable[bytes]) -> Member:
    with archive.open(name, "w", force_zip64=True) as member:

        def written() -> Iterator[bytes]:
            for line in lines:
                member.write(line)
                yield line

        return _measure(written())


class Members:
    """By the names that we gave them. Whoever zips them again may add a folder, or backslashes."""

    def __init__(self, archive: ZipFile, shown: str) -> None:
        named = {PurePosixPath(each.filename.replace("\\", "/")): each for each in archive.filelist}
        roots = [path.parent for path in named if path.name == MANIFEST]
        if len(roots) > 1 or (not roots and any(path.suffix == ".zip" for path in named)):
            raise CommandError(f"{shown} holds other archives. Unpack it, and name one backup.")
        if not roots and any(path.match(member_of("turns_*")) for path in named):
            raise _damaged(shown, f"it lacks {MANIFEST}")
        if not roots:
            raise _foreign(shown)
        self._archive, self._named, self._root, self._shown = archive, named, roots[0], shown

    def open(self, name: str) -> IO[bytes]:
        if (member := self._named.get(self._root / name)) is None:
            raise _damaged(self._shown, f"it lacks {visible(name)}")
        if member.flag_bits & ENCRYPTED or member.compress_type not in METHODS:
            raise CommandError(
                f"{self._shown} was zipped again with a password, or with a compression that "
                "cannot be read here. Unpack it, and zip its files with `zip -r`."
            )
        return self._archive.open(member)


class Backup:
    """A file that was found whole."""

    def __init__(self, members: Members, manifest: Manifest) -> None:
        self._members, self.manifest = members, manifest

    def lines_of(self, table: str) -> Iterator[bytes]:
        with self._members.open(member_of(table)) as member:
            yield from member

    @property
    def keys(self) -> dict[str, list[str]]:
        if not self.manifest.keys:
            return {}
        with self._members.open(KEYS) as member:
            return dict(json.load(member))


@contextmanager
def opened(name: str) -> Iterator[Backup]:
    """Read all of the file first, so that nothing is changed for one that is no good."""
    shown = visible(name)
    try:
        file = expanded(name).open("rb")
    except IsADirectoryError:
        message = f"{shown} is a folder. Name the ZIP file. If it was unpacked, zip it again."
        raise CommandError(message) from None
    except OSError as error:
        raise CommandError(f"Cannot read {shown}: {error.strerror}.") from None
    with file:
        if not file.seekable():
            raise CommandError(f"{shown} is a pipe. Save it as a file first, as it is read twice.")
        if not (start := file.read(2)):
            raise _damaged(shown, "it is empty")
        if start != b"PK":
            raise _foreign(shown)
        try:
            members = Members(ZipFile(file), shown)
            manifest = _manifest_of(members, shown)
            _check_members(members, manifest, shown)
        except DAMAGE:
            raise _damaged(shown, "it does not unpack") from None
        yield Backup(members, manifest)


def is_a_backup(path: Path) -> bool:
    """By its list of members. Being a ZIP is not enough: so is a workbook."""
    try:
        with ZipFile(path) as archive:
            return {MANIFEST, member_of("turns_agentturn")} <= set(archive.namelist())
    except DAMAGE:
        return False


def _manifest_of(members: Members, shown: str) -> Manifest:
    with members.open(MANIFEST) as member:
        text = member.read(LARGEST_MANIFEST)
    try:
        found = json.loads(text)
        if not isinstance(found, dict) or found.get("format") != FORMAT:
            raise _foreign(shown)
        if Versioned.model_validate(found).version != VERSION:
            raise from_a_newer_release(str(found.get("release")))
        return Manifest.model_validate(found)
    except ValidationError as error:
        place = visible(".".join(map(str, error.errors()[0]["loc"])))
        raise _damaged(shown, f"{MANIFEST} has no valid `{place}`") from None
    except ValueError:
        raise _damaged(shown, f"{MANIFEST} is not JSON") from None


def _check_members(members: Members, manifest: Manifest, shown: str) -> None:
    listed: dict[str, Member] = {member_of(name): each for name, each in manifest.tables.items()}
    for name, stated in (listed | ({KEYS: manifest.keys} if manifest.keys else {})).items():
        with members.open(name) as member:
            found = _measure(member)
        if (found.lines, found.sha256) != (stated.lines, stated.sha256):
            cause = f"{visible(name)} has changed since it was written, if only in its line ends"
            raise _damaged(shown, cause)


def _measure(lines: Iterable[bytes]) -> Member:
    digest, count = hashlib.sha256(), 0
    for line in lines:
        digest.update(line)
        count += 1
    return Member(lines=count, sha256=digest.hexdigest())


def from_a_newer_release(release: str) -> CommandError:
    return CommandError(
        f"This backup is from a newer release ({visible(release[:40])}). "
        "Install that release or a later one, and restore again."
    )


def _damaged(shown: str, cause: str) -> CommandError:
    return CommandError(
        f"{shown} is cut short or damaged: {cause}. Copy it again, or use another backup."
    )


def _foreign(shown: str) -> CommandError:
    return CommandError(
        f"{shown} is not a file that `agentops backup` wrote, which is a ZIP with a {MANIFEST}. "
        "If it was compressed or encrypted since, undo that first. Restore a database's own "
        "dump with its own tools, and then run `agentops restore --quarantine-only`."
    )
