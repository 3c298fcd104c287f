from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from approvals.models import Role, User
from tools.base.errors import FieldError, Forbidden, Invalid


@transaction.atomic
def create_user(
    username: str,
    *,
    password: str,
    roles: Iterable[str],
    groups: Iterable[str] = (),
    **profile: str,
) -> User:
    user = User(username=User.normalize_username(username), **profile)
    user.set_password(password)
    try:
        user.full_clean()
        validate_password(password, user)
    except ValidationError as error:
        faults = (
            error.message_dict if hasattr(error, "error_dict") else {"password": error.messages}
        )
        fields = [FieldError((name,), " ".join(texts)) for name, texts in faults.items()]
        raise Invalid(fields=fields) from None
    user.save()
    set_roles(user, roles)
    for name in groups:
        if not 0 < len(name.strip()) <= 150:
            raise Invalid.field("group", "A group's name has 1 to 150 characters.")
        user.groups.add(Group.objects.get_or_create(name=name.strip())[0])
    return user


@transaction.atomic
def set_roles(user: User, roles: Iterable[str]) -> None:
    wanted = {Role(role) for role in roles}
    user.user_roles.exclude(role__in=wanted).delete()
    for role in wanted:
        user.user_roles.get_or_create(role=role)
    vars(user).pop("roles", None)


def require_role(user: User, role: Role, *, to: str) -> None:
    if not user.has_role(role):
        raise Forbidden(f"You need the {role.value} role to {to}. An admin can give it to you.")
