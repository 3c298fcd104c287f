"""Every role and skill, with its fault if it has one, and the agents that use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.utils.translation import gettext as _

from approvals.models import User
from approvals.rules.spec import matches_any
from tools.base.errors import Forbidden, NotFound
from turns.actions.design import oversees
from turns.actions.follow_up import visible_sessions
from turns.actions.submit import REPLAY_SESSION
from turns.guidance.library import (
    MOST_LISTED_FILES,
    GuidanceError,
    PromptRole,
    Skill,
    is_glob,
    library,
)
from turns.models import Agent, AgentVersion, SessionContext

Content = TypeVar("Content", PromptRole, Skill)
MOST_SESSIONS = 10


@dataclass(frozen=True)
class Entry(Generic[Content]):
    name: str
    content: Content | None
    obstacle: str
    agents: list[Agent]
    """Those within the reader's teams."""

    def matches(self, words: str) -> bool:
        text = f"{self.name} {self.content.description if self.content else ''}".casefold()
        return all(word in text for word in words.casefold().split())


class Catalogue:
    """It also lists what an agent names and the home no longer has."""

    def __init__(self, user: User) -> None:
        if not oversees(user):
            raise Forbidden(_("You need the admin or operator role to read roles and skills."))
        self._shelf = library()
        agents = Agent.objects.visible_to(user).select_related("current_version")
        self._versions: dict[Agent, AgentVersion] = {
            agent: agent.current_version
            for agent in agents.defer("current_version__prompt")
            if agent.current_version
        }

    def roles(self) -> list[Entry[PromptRole]]:
        return [self._role(name) for name in self._role_names()]

    def skills(self) -> list[Entry[Skill]]:
        return [self._skill(name) for name in self._skill_names()]

    def role(self, name: str) -> Entry[PromptRole]:
        if name not in self._role_names():
            raise NotFound(_("There is no such role."), code="unknown_role")
        return self._role(name)

    def skill(self, name: str) -> Entry[Skill]:
        if name not in self._skill_names():
            raise NotFound(_("There is no such skill."), code="unknown_skill")
        return self._skill(name)

    def files_of(self, entry: Entry[Skill]) -> tuple[list[str], bool]:
        """Those that a model is told of, and whether there are more."""
        files = self._shelf.files_of(entry.content) if entry.content else []
        return files[:MOST_LISTED_FILES], len(files) > MOST_LISTED_FILES

    def _role_names(self) -> list[str]:
        named = {version.role for version in self._versions.values() if version.role}
        return sorted({*self._shelf.role_names(), *named})

    def _skill_names(self) -> list[str]:
        named = {each for v in self._versions.values() for each in v.skills if not is_glob(each)}
        return sorted({*self._shelf.skill_names(), *named})

    def _role(self, name: str) -> Entry[PromptRole]:
        agents = [agent for agent, version in self._versions.items() if version.role == name]
        return _entry(name, self._shelf.role, agents)

    def _skill(self, name: str) -> Entry[Skill]:
        agents = [agent for agent, v in self._versions.items() if matches_any(name, v.skills)]
        return _entry(name, self._shelf.skill, agents)


def sessions_with(role: str, user: User) -> list[SessionContext]:
    """The latest that they may see."""
    sessions = visible_sessions(user).filter(role=role, root=None)
    sessions = sessions.exclude(key__startswith=REPLAY_SESSION)
    return list(sessions.order_by("-created_at", "-id")[:MOST_SESSIONS])


def usable_roles() -> list[PromptRole]:
    """What anyone may choose from, for a session of their own."""
    shelf = library()
    entries = (_entry(name, shelf.role, []) for name in shelf.role_names())
    return [entry.content for entry in entries if entry.content]


def _entry(name: str, read: Callable[[str], Content], agents: list[Agent]) -> Entry[Content]:
    try:
        return Entry(name, read(name), "", agents)
    except GuidanceError as error:
        return Entry(name, None, str(error), agents)
