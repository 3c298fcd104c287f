"""roles/NAME.md and skills/NAME/SKILL.md."""

from pathlib import Path

from agentops.home.agents import split_front_matter
from agentops.home.errors import HomeError
from agentops.home.reading import read_text
from tools.declaration.tool import NAME
from turns.guidance.library import GuidanceError, PromptRole, Skill


class HomeLibrary:
    def __init__(self, home: Path) -> None:
        self._home = home

    def role(self, name: str) -> PromptRole:
        if not NAME.fullmatch(name):
            raise GuidanceError("A role's name is 1 to 64 ASCII letters, digits, _ or -.")
        try:
            keys, text = self._read(f"roles/{name}.md")
        except HomeError as error:
            raise GuidanceError(str(error)) from None
        return PromptRole(name, keys.get("description", ""), keys.get("model", ""), text)

    def skills(self) -> list[Skill]:
        files = sorted(self._home.glob("skills/*/SKILL.md"))
        read = (
            (file.parent.name, *self._read(str(file.relative_to(self._home)))) for file in files
        )
        return [Skill(name, keys.get("description", ""), text) for name, keys, text in read]

    def _read(self, source: str) -> tuple[dict[str, str], str]:
        return split_front_matter(source, read_text(self._home, source))
