"""Text files as people really save them."""

import codecs
from pathlib import Path

from agentops.home.errors import HomeError

LARGEST_FILE = 2 * 1024 * 1024
LITTER = (".", "_", "~", "#")
# UTF-32 first: its little-endian mark begins with that of UTF-16.
MARKS = [
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
]


def read_text(home: Path, name: str) -> str:
    """The text of a file in the home, with no byte order mark and with plain line ends."""
    try:
        with (home / name).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise HomeError(name, f"Cannot read it: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise HomeError(name, "It is larger than 2 MB, the limit for a file in the home.")
    encoding = next((each for marks, each in MARKS if content.startswith(marks)), "utf-8")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = f"This is not {encoding.upper()} text. Save the file as UTF-8."
        raise HomeError(name, cause, line) from None
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise HomeError(name, "It holds a NUL, as UTF-16 does. Save the file as UTF-8.", line)
    return text


def entries_in(home: Path, folder: str) -> list[Path]:
    """What a folder holds, without editors' and systems' litter."""
    try:
        paths = sorted((home / folder).iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise HomeError(folder, f"Cannot list this folder: {error.strerror}.") from None
    return [path for path in paths if not path.name.startswith(LITTER)]


def files_in(home: Path, folder: str, suffix: str) -> list[str]:
    """The names, from the home, of a folder's files of one kind."""
    wanted = entries_in(home, folder)
    for path in wanted:
        refuse_notepads_ending(f"{folder}/{path.name}", suffix)
    return [f"{folder}/{path.name}" for path in wanted if path.suffix.lower() == suffix]


def refuse_notepads_ending(name: str, suffix: str) -> None:
    if name.lower().endswith(f"{suffix}.txt"):
        raise HomeError(name, f"Rename it so that it ends in {suffix}.")
