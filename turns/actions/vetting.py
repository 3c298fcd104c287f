"""Whether a blueprint can work in this installation, and whether this admin may ask for it."""

import re
from collections.abc import Iterator

from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.models import User
from approvals.people.programs import people
from tools.base.errors import FieldError, Invalid
from tools.base.spellings.numbers import written
from tools.declaration.registry import loaded_tools
from turns.actions.blueprint import Blueprint
from turns.actions.references import faults_of
from turns.guidance.library import library

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
"""Narrower than a file's, so that its export is read on any file system."""
LONGEST = {"description": 1000, "prompt": 200_000}


def teams_of(user: User) -> QuerySet[Group]:
    """Those that they can give an agent to, and still reach it."""
    return (Group.objects.all() if user.is_superuser else user.groups.all()).order_by("name")


def vetted(name: str, blueprint: Blueprint, actor: User) -> Blueprint:
    """With its tools and skills in the one order that a checklist can show. Raises Invalid."""
    if faults := [*_name_faults(name), *faults_in(blueprint, actor)]:
        raise Invalid(fields=faults)
    in_order = {"tools": sorted(set(blueprint.tools)), "skills": sorted(set(blueprint.skills))}
    return blueprint.model_copy(update=in_order)


def faults_in(blueprint: Blueprint, actor: User) -> Iterator[FieldError]:
    """A deploy can also bring these about, in a version that was sound when it was saved."""
    if not blueprint.prompt:
        yield FieldError(("prompt",), _("Tell the model what its job is."))
    for key, most in LONGEST.items():
        if len(getattr(blueprint, key)) > most:
            yield FieldError((key,), _("Use at most %(n)s characters.") % {"n": written(most)})
    yield from faults_of(blueprint.definition, loaded_tools, library())
    if blueprint.team and not teams_of(actor).filter(name=blueprint.team).exists():
        yield FieldError(("team",), _("Choose a group that you are in, or none."))
    elif blueprint.owner and not _may_own(blueprint.owner, blueprint.team):
        fault = _("The owner must be an active person who has a role and is in the agent's team.")
        yield FieldError(("owner",), fault)


def _name_faults(name: str) -> Iterator[FieldError]:
    if not NAME.fullmatch(name):
        fault = _("Use up to 64 small letters (a to z), digits, _ or -, as in refund-desk.")
        yield FieldError(("name",), fault)


def _may_own(username: str, team: str) -> bool:
    """An owner sees the agent's turns, so naming one must not open them to an outsider."""
    owner = people().filter(username=username, is_active=True).first()
    return bool(owner and owner.roles and (not team or teams_of(owner).filter(name=team).exists()))
