"""The links that a person's roles earn them."""

from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse

from agentops.console.questions.rows import open_for
from approvals.models import Role, User
from approvals.requests.visibility import awaiting
from turns.actions.resolve import doubts

TURN_PAGES = ["turn", "retry_turn", "turn_limits", "turn_budget", "turn_owner", "signal"]
RULE_PAGES = ["rules", "rule", "new_rule", "edit_rule", "remove_rule"]
PEOPLE_PAGES = ["people", "person", "add_person", "person_tokens", "person_absences", "groups"]


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    icon: str
    is_current: bool
    count: int = 0


def links_for(user: User, route: str) -> list[Link]:
    """`route` names the open page, as in `admin:inbox`."""

    def link(label: str, icon: str, *routes: str, count: int = 0) -> Link:
        return Link(label, reverse(routes[0]), icon, route in routes, count)

    links = [link("Home", "home", "admin:index")]
    if user.has_role(Role.STAFF):
        links.append(link("My requests", "send", "admin:my_requests"))
    if user.has_role(Role.REVIEWER):
        routes = ["admin:inbox", "admin:request", "admin:edit_request"]
        links.append(link("Inbox", "inbox", *routes, count=awaiting(user).count()))
    if user.questions.exists():
        routes = ["admin:questions", "admin:question"]
        links.append(link("Questions", "question", *routes, count=open_for(user).count()))
    if user.has_role(Role.OPERATOR):
        unknown = doubts(user).count()
        links += [
            link("Turns", "activity", "admin:turns", *(f"admin:{each}" for each in TURN_PAGES)),
            link("Outcome unknown", "alert", "admin:doubts", "admin:doubt", count=unknown),
            link("Failures", "failure", "admin:failures", "admin:cause"),
            link("Pauses and outages", "pause", "admin:pauses"),
            link("Workers", "server", "admin:workers"),
            link("Jobs", "layers", "admin:jobs", "admin:job"),
        ]
    links.append(link("Agents", "agent", "admin:agents", "admin:agent", "admin:new_task"))
    if user.has_role(Role.ADMIN):
        links += [
            link("Rules", "shield", *(f"admin:{each}" for each in RULE_PAGES)),
            link("People", "people", *(f"admin:{each}" for each in PEOPLE_PAGES)),
            link("Deliveries", "send", "admin:deliveries"),
        ]
    if user.has_role(Role.OPERATOR) or user.has_role(Role.ADMIN):
        links.append(link("Audit", "file", "admin:audit", "admin:why"))
    if settings.DEMO:
        links.append(link("Shop", "shop", "demo:orders", "demo:order", "demo:tickets"))
    return links
