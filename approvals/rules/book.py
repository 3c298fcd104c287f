"""The rules in force, compiled once for each change."""

import functools
from uuid import UUID

from django.db import connection
from pydantic import ValidationError

from approvals.models import Rule, RuleBook
from approvals.rules.judging import Compiled, RuleSet
from approvals.rules.spec import RuleSpec


def rules_in_force() -> RuleSet:
    # Every step asks this, and the ORM would take longer to write the query than to run it.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT stamp FROM {RuleBook._meta.db_table}")
        return _compiled(*cursor.fetchone() or [None])


def lock_rule(name: str) -> None:
    """Until this transaction ends, no other call is held against this rule's total."""
    list(Rule.objects.select_for_update(no_key=True).filter(name=name).values_list("pk"))


@functools.lru_cache(maxsize=1)
def _compiled(stamp: UUID | str | None) -> RuleSet:
    rows = Rule.objects.exclude(current_version=None).values_list(
        "name", "current_version__number", "current_version__spec_text"
    )
    return RuleSet(_compile(*row) for row in rows)


def _compile(name: str, version: int, text: str) -> Compiled:
    try:
        return Compiled.of(RuleSpec.model_validate_json(text), version)
    except ValidationError:
        return Compiled.unreadable(name, version)
