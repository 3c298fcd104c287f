from dataclasses import dataclass
from typing import Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from tools.base.errors import Invalid


class GuidanceError(Invalid):
    """The message names the file and the cause."""

    code = "guidance_unreadable"


@dataclass(frozen=True)
class PromptRole:
    name: str
    description: str
    model: str
    text: str


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    text: str


class Library(Protocol):
    def role(self, name: str) -> PromptRole:
        """Raises GuidanceError."""

    def skills(self) -> list[Skill]:
        """Those that can be read, by name. One that is broken must not stop every agent."""


def library() -> Library:
    """The home folder's, which a layer above knows how to read."""
    found: Library = import_string(settings.GUIDANCE)(settings.HOME)
    return found
