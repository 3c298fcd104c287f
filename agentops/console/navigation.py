"""The links that a person's roles earn them."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from agentops.console.questions.rows import open_for
from agentops.presenting.tools.catalogue import READERS
from approvals.models import Role, User
from approvals.requests.visibility import awaiting
from turns.actions.design import oversees
from turns.actions.resolve import doubts
from turns.audit.search import audits


@dataclass
class Link:
    label: str
    icon: str
    route: str
    also: tuple[str, ...] = ()
    """The folders under /admin/, beside its own, whose pages belong to it."""
    count: int = 0
    section: str = ""
    is_current: bool = False

    @property
    def url(self) -> str:
        return reverse(self.route)


def links_for(user: User, path: str) -> list[Link]:
    """`path` is the open page's."""
    links, folder = [], _folder(path)
    sections = {"": _work(user), _("Operate"): _operate(user), _("Set up"): _set_up(user)}
    for section, found in sections.items():
        for link in found:
            link.section = section
            link.is_current = folder in (_folder(link.url), *link.also)
            links.append(link)
    return links


def _folder(path: str) -> str:
    return path.removeprefix(reverse("admin:index")).partition("/")[0]


def _work(user: User) -> Iterator[Link]:
    yield Link(_("Home"), "home", "admin:index")
    if user.has_role(Role.STAFF):
        yield Link(_("My requests"), "send", "admin:my_requests", ("conversations",))
    if user.has_role(Role.REVIEWER):
        yield Link(_("Inbox"), "inbox", "admin:inbox", ("requests",), awaiting(user).count())
    if user.questions.exists():
        yield Link(_("Questions"), "question", "admin:questions", count=open_for(user).count())
    if user.roles & {Role.STAFF, Role.OPERATOR}:
        yield Link(_("Batches"), "table", "admin:batches")
    yield Link(_("Agents"), "agent", "admin:agents", ("new", "new-agent", "drafts", "trials"))
    if user.roles & READERS:
        yield Link(_("Tools"), "tool", "admin:tools")
    yield Link(_("Memory"), "layers", "admin:memories")
    if oversees(user):
        yield Link(_("Roles and skills"), "edit", "admin:guidance")
        yield Link(_("Evaluations"), "check", "admin:evals")
    if audits(user):
        yield Link(_("Audit"), "file", "admin:audit")
    if user.has_role(Role.AUDITOR) and not user.has_role(Role.OPERATOR):
        yield Link(_("Turns"), "activity", "admin:turns")
    if user.has_role(Role.AUDITOR) and not user.has_role(Role.ADMIN):
        yield Link(_("Rules"), "shield", "admin:rules")
    if settings.DEMO:
        yield Link(_("Shop"), "shop", "demo:orders")


def _operate(user: User) -> Iterator[Link]:
    if user.has_role(Role.OPERATOR):
        yield Link(_("Dashboard"), "chart", "admin:dashboard")
        yield Link(_("Turns"), "activity", "admin:turns", ("prompts",))
        yield Link(_("Outcome unknown"), "alert", "admin:doubts", count=doubts(user).count())
        yield Link(_("Failures"), "failure", "admin:failures")
        yield Link(_("Pauses and outages"), "pause", "admin:pauses")
        yield Link(_("Workers"), "server", "admin:workers")
        yield Link(_("Jobs"), "layers", "admin:jobs")
        yield Link(_("Webhooks"), "inbox", "admin:webhooks")
        yield Link(_("Schedules"), "clock", "admin:schedules")
        yield Link(_("Callbacks"), "bell", "admin:callbacks")
        yield Link(_("Workspaces"), "file", "admin:workspaces")


def _set_up(user: User) -> Iterator[Link]:
    if user.has_role(Role.ADMIN):
        yield Link(_("Rules"), "shield", "admin:rules")
        yield Link(_("People"), "people", "admin:people", ("groups",))
        if not user.has_role(Role.OPERATOR):
            yield Link(_("Webhooks"), "inbox", "admin:webhooks")
        yield Link(_("Deliveries"), "send", "admin:deliveries")
        yield Link(_("Retention"), "clock", "admin:retention")
