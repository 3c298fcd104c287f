"""The home's roles and skills. No text is kept, so each turn sees the files as they are."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from agentops.home.errors import HomeError
from agentops.home.roles import find_roles, read_role
from agentops.home.skills import bundled_files, find_skills, read_bundled, read_skill
from tools.base.errors import suggestion
from tools.base.text import shorten, storable, visible
from turns.guidance.library import GuidanceError, PromptRole, Skill

logger = logging.getLogger(__name__)


def faults(home: Path) -> list[HomeError]:
    """One for each role or skill that cannot be read."""
    return [*_faults(home, find_roles, read_role), *_faults(home, find_skills, read_skill)]


def _faults(
    home: Path, find: Callable[[Path], dict[str, str]], read: Callable[[Path, str, str], object]
) -> Iterator[HomeError]:
    try:
        found = find(home)
    except HomeError as error:
        yield error
        return
    for name, source in found.items():
        try:
            read(home, name, source)
        except HomeError as error:
            yield error


class HomeLibrary:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._skills: dict[str, str] = {}

    def role_names(self) -> list[str]:
        return list(self._listed(find_roles))

    def role(self, name: str) -> PromptRole:
        with _as_guidance_error():
            if name not in (found := find_roles(self._home)):
                raise _missing(f"roles/{name}.md", suggestion(name, found))
            return read_role(self._home, name, found[name])

    def skill_names(self) -> list[str]:
        self._skills = self._listed(find_skills)  # Or reading them all would list them all again.
        return list(self._skills)

    def skill(self, name: str) -> Skill:
        with _as_guidance_error():
            if name not in self._skills and name not in self.skill_names():
                raise _missing(f"skills/{name}/SKILL.md", suggestion(name, self._skills))
            return read_skill(self._home, name, self._skills[name])

    def files_of(self, skill: Skill) -> list[str]:
        return bundled_files(self._home, skill)

    def file_of(self, skill: Skill, name: str) -> str:
        with _as_guidance_error():
            return read_bundled(self._home, skill, name)

    def _listed(self, find: Callable[[Path], dict[str, str]]) -> dict[str, str]:
        try:
            return find(self._home)
        except HomeError as error:
            logger.warning("%s", error)
            return {}


def _missing(source: str, hint: str) -> HomeError:
    return HomeError(visible(shorten(source, 100)), f"There is no such file.{hint}")


@contextmanager
def _as_guidance_error() -> Iterator[None]:
    try:
        yield
    except HomeError as error:
        raise GuidanceError(storable(str(error))) from None
