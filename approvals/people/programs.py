"""Accounts for what is not a person, such as a webhook. Nobody can log in as one."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.db import transaction

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from approvals.people.accounts import set_groups, set_roles


@transaction.atomic
def program_account(kind: str, name: str, *, team: Group | None) -> User:
    """It is made on first use, as staff. No person's name can hold its colon."""
    defaults = {"password": make_password(None)}
    account, is_new = User.objects.get_or_create(username=f"{kind}:{name}", defaults=defaults)
    if is_new:
        record_change(Change.USER_ADDED, account.username, actor=None)
        set_roles(account, [Role.STAFF])
    if team and not account.groups.filter(pk=team.pk).exists():
        set_groups(account, [team.name])
    return account
