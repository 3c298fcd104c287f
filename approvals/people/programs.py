"""Accounts for what is not a person, such as a webhook. Nobody can log in as one."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import QuerySet

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from approvals.people.accounts import set_groups, set_roles


def program_name(kind: str, name: str) -> str:
    return f"{kind}:{name}"


def is_program(user: User) -> bool:
    """No person's name can hold a colon."""
    return ":" in user.username


def people() -> QuerySet[User]:
    return User.objects.exclude(username__contains=":")


@transaction.atomic
def program_account(kind: str, name: str, *, team: Group | None) -> User:
    """It is made on first use, as staff, and follows its agent from team to team."""
    defaults = {"password": make_password(None)}
    username = program_name(kind, name)
    account, is_new = User.objects.get_or_create(username=username, defaults=defaults)
    if is_new:
        record_change(Change.USER_ADDED, account.username, actor=None)
        set_roles(account, [Role.STAFF])
    teams = [team.name] if team else []
    if list(account.groups.values_list("name", flat=True)) != teams:
        set_groups(account, teams)
    return account
