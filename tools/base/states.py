"""What every status column shares: a check constraint, and one table of allowed moves."""

from collections.abc import Collection, Mapping

from django.db import models


class IllegalMove(Exception):
    """A bug: code tried a change of status that its table does not allow."""


def checked_move(moves: Mapping[str, Collection[str]], old: str, new: str) -> str:
    if new != old and new not in moves.get(old, ()):
        raise IllegalMove(f"{old} -> {new}")
    return new


def one_of(field: str, choices: type[models.TextChoices], *, name: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=models.Q(**{f"{field}__in": choices.values}), name=name)
