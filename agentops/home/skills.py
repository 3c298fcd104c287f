"""skills/NAME/SKILL.md and the files beside it, in the Agent Skills format (agentskills.io)."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field

from agentops.home.errors import HomeError, KnownKeys
from agentops.home.front_matter import read_document
from agentops.home.reading import entries_in, read_text, refuse_notepads_ending
from tools.base.errors import suggestion
from tools.base.limits import SettingsTable
from tools.base.text import is_storable, shorten, storable, visible
from turns.guidance.library import MOST_LISTED_FILES, Skill
from turns.planners.model.form import Line

FOLDER, FILE = "skills", "SKILL.md"
NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
NAMING = "Use 1 to 64 small letters (a to z) and digits, with single hyphens between them."
UNLISTED = (".", "__pycache__")


class _Front(SettingsTable):
    name: Line
    description: Line = Field(min_length=1, max_length=1024)
    license: Line = ""
    compatibility: Line = Field(default="", max_length=500)
    metadata: dict[str, Any] = {}
    allowed_tools: Any = Field(default="", alias="allowed-tools")
    """Other programs approve these beforehand. Here a file grants nothing."""
    is_withheld: bool = Field(default=False, alias="disable-model-invocation")


KNOWN_KEYS: KnownKeys = {(): [each.alias or name for name, each in _Front.model_fields.items()]}


def find_skills(home: Path) -> dict[str, str]:
    """The folder of each, by name, or the file that someone took for one."""
    found = {}
    for path in entries_in(home, FOLDER):
        is_stray = path.suffix.lower() == ".md" and path.stem.upper() != "README"
        if is_stray or _is_filled_folder(path):
            found[storable(path.name)] = f"{FOLDER}/{path.name}"
    return found


def read_skill(home: Path, name: str, folder: str) -> Skill:
    document = read_document(home, source := _main_file(home, name, folder))
    if not document.keys:
        cause = "Begin it with front matter, between two --- lines, that has name and description."
        raise HomeError(source, cause, document.first_line)
    # Other programs add keys of their own. Only one that looks like a slip is an error.
    ours = {key: value for key, value in document.keys.items() if _is_meant_for_us(key)}
    front = replace(document, keys=ours).read_as(_Front, KNOWN_KEYS)
    if front.name != name:
        cause = (
            f"name: It must be its folder's, '{name}', not '{visible(shorten(front.name, 70))}'."
        )
        raise document.fault(["name"], cause)
    if not document.body:
        raise HomeError(source, "It has no instructions. Write them below the front matter.")
    allowed = (
        front.allowed_tools if isinstance(front.allowed_tools, list) else [front.allowed_tools]
    )
    return Skill(
        name,
        front.description,
        document.body,
        source,
        is_withheld=front.is_withheld,
        license=front.license,
        compatibility=front.compatibility,
        metadata={storable(k): storable(v) for k, v in front.metadata.items() if type(v) is str},
        allowed_tools=storable(" ".join(each for each in allowed if isinstance(each, str))),
    )


def bundled_files(home: Path, skill: Skill) -> list[str]:
    """From its folder. One more than is listed, so that a caller can tell that there are more."""
    main = home / skill.source
    names = (name for name in _walk(main.parent) if name != main.name and is_storable(name))
    return list(islice((n for n in names if _is_within(main.parent, n)), MOST_LISTED_FILES + 1))


def read_bundled(home: Path, skill: Skill, name: str) -> str:
    folder = PurePosixPath(skill.source).parent
    if not _is_within(home / folder, name):
        # The same words for a file outside, so that they tell nothing of what is there.
        hint = suggestion(name, bundled_files(home, skill))
        raise HomeError(str(folder), f"It has no file '{visible(shorten(name, 200))}'.{hint}")
    return read_text(home, str(folder / name))


def _is_meant_for_us(key: str) -> bool:
    return bool(get_close_matches(key.lower(), KNOWN_KEYS[()], cutoff=0.8))


def _main_file(home: Path, name: str, folder: str) -> str:
    if os.path.isfile(home / folder):  # noqa: PTH113 Never raises.
        cause = f"A skill is a folder. Move this to {FOLDER}/{visible(Path(name).stem)}/{FILE}."
        raise HomeError(visible(folder), cause)
    if not NAME.fullmatch(name):
        raise HomeError(visible(folder), f"The folder's name is the skill's. {NAMING}")
    names = (path.name for path in entries_in(home, folder))
    main = next((each for each in names if each.lower() in ("skill.md", "skill.md.txt")), "")
    if not main:
        raise HomeError(folder, f"It has no {FILE}. Add one, or begin the folder's name with _.")
    refuse_notepads_ending(source := f"{folder}/{main}", ".md")
    if not _is_within(home / folder, main):
        raise HomeError(source, "It must be a file in that folder. Link the whole folder instead.")
    return source


def _is_filled_folder(path: Path) -> bool:
    """Git can leave an empty one behind."""
    try:
        return any(not each.name.startswith(UNLISTED) for each in path.iterdir())
    except NotADirectoryError:
        return False
    except OSError:  # Reading it will say why.
        return True


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(each for each in folders if not each.startswith(UNLISTED))
        yield from (Path(parent, each).relative_to(folder).as_posix() for each in sorted(files))


def _is_within(folder: Path, name: str) -> bool:
    """A plain file that is not hidden, and that no link leads out of the folder to."""
    asked = PurePosixPath(name)
    if asked.is_absolute() or any(part.startswith(UNLISTED) for part in asked.parts):
        return False
    try:
        real = (folder / asked).resolve(strict=True)
        return real.is_relative_to(folder.resolve()) and real.is_file()
    except (OSError, ValueError, RuntimeError):  # Also a NUL, and a loop of links.
        return False
