"""People who fit a home: someone to ask, someone to operate, and enough reviewers for its rules."""

from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.utils.text import slugify

from approvals.models import ApprovalRequest, Role, User, Verdict
from approvals.people.accounts import create_user
from approvals.requests.eligibility import refusal, reviewers
from approvals.rules.book import rules_in_force

REQUESTER, OPERATOR = "requester", "operator"


def add_cast() -> None:
    """Before any request is made, since one that nobody can approve goes to an operator."""
    teams = sorted({group.name for group in Group.objects.filter(agents__isnull=False)})
    create_user(REQUESTER, password=None, roles=[Role.STAFF], groups=teams)
    create_user(OPERATOR, password=None, roles=[Role.OPERATOR], groups=teams)
    specs = [rule.spec for rule in rules_in_force().rules]
    seats = max((sum(each.quorum for each in spec.all_stages) for spec in specs), default=1)
    for group in sorted({"", *teams, *(name for spec in specs for name in spec.groups)}):
        for _ in range(seats + 1):  # One more, as an editor may not approve.
            name = _free_name(slugify(group) or "reviewer")
            create_user(name, password=None, roles=[Role.REVIEWER], groups=filter(None, [group]))


def add_person(name: str, roles: Iterable[str], groups: Iterable[str]) -> None:
    create_user(name, password=None, roles=roles, groups=groups)


def person(name: str) -> User:
    __tracebackhide__ = True
    if user := User.objects.filter(username=name).first():
        return user
    raise LookupError(f"There is nobody named {name!r}. Add them with agents.add_person.")


def someone_who_may(verdict: Verdict, request: ApprovalRequest) -> User:
    """One of the cast where that will do, so that people whom the test added stay unused."""
    __tracebackhide__ = True
    for user in reviewers().order_by("pk"):
        if refusal(request, user, verdict) is None:
            return user
    raise AssertionError(f"Nobody may {verdict} this: {request}. Add them with agents.add_person.")


def _free_name(stem: str) -> str:
    number = User.objects.filter(username__regex=rf"^{stem}-\d+$").count() + 1
    return f"{stem}-{number}"
