"""roles/NAME.md: optional front matter, then words to add to a system prompt."""

import re
from pathlib import Path

from django.conf import settings
from pydantic import Field

from agentops.home.errors import HomeError, KnownKeys
from agentops.home.front_matter import read_document
from agentops.home.reading import entries_in, refuse_notepads_ending
from tools.base.limits import SettingsTable
from tools.base.text import storable, visible
from tools.declaration.tool import NAME
from turns.guidance.library import PromptRole
from turns.planners.model.form import Line
from turns.providers.naming import model_fault

FOLDER = "roles"
MARKDOWN = re.compile(r"(.+)\.md(\.txt)?", re.IGNORECASE)


class _Front(SettingsTable):
    description: Line = Field(default="", max_length=1024)
    model: Line = ""


KNOWN_KEYS: KnownKeys = {(): list(_Front.model_fields)}


def find_roles(home: Path) -> dict[str, str]:
    """The file of each, by name, whether or not it can be read."""
    found: dict[str, str] = {}
    for path in entries_in(home, FOLDER):
        if (named := MARKDOWN.fullmatch(path.name)) and named[1].upper() != "README":
            found.setdefault(storable(named[1]), f"{FOLDER}/{path.name}")
    return found


def read_role(home: Path, name: str, source: str) -> PromptRole:
    if not NAME.fullmatch(name):
        cause = "The file's name is the role's. Use 1 to 64 ASCII letters, digits, _ or -."
        raise HomeError(visible(source), cause)
    refuse_notepads_ending(source, ".md")
    document = read_document(home, source)
    front = document.read_as(_Front, KNOWN_KEYS)
    if front.model and (fault := model_fault(front.model, settings.PROVIDERS)):
        raise document.fault(["model"], f"model: {fault}")
    if not (document.body or front.model):
        raise HomeError(source, "It is empty. Write its instructions below the front matter.")
    return PromptRole(name, front.description, front.model, document.body, source)
