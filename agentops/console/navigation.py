"""The links that a person's roles earn them."""

from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse

from approvals.models import Role, User
from approvals.requests.eligibility import decidable_by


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
        links.append(link("Inbox", "inbox", *routes, count=decidable_by(user).pending().count()))
    if user.has_role(Role.OPERATOR):
        links.append(link("Turns", "activity", "admin:turns", "admin:turn", "admin:retry_turn"))
        links.append(link("Jobs", "layers", "admin:jobs"))
    links.append(link("Agents", "agent", "admin:agents", "admin:agent", "admin:new_task"))
    if user.has_role(Role.ADMIN):
        links.append(link("People", "people", "admin:people", "admin:person", "admin:add_person"))
    if settings.DEMO:
        links.append(link("Shop", "shop", "demo:orders"))
    return links
