"""A draft is a version with the number 0. Only its author can run it, and only as a trial."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.models import User
from tools.base.errors import NotFound
from turns.actions.blueprint import Blueprint
from turns.actions.design import lock_for, require_admin, team_of
from turns.actions.lookups import find_turn
from turns.actions.publish import columns_of, matches
from turns.actions.texts import clean_reason
from turns.models import Agent, AgentTurn, AgentVersion


@transaction.atomic
def save_draft(
    name: str, blueprint: Blueprint, *, actor: User, seen_version: int, note: str = ""
) -> AgentVersion:
    """Keep it for a trial. Nothing changes for staff."""
    agent, blueprint = lock_for(name, blueprint, actor=actor, is_new=not seen_version)
    if agent.is_draft:  # From its first trial on, only its team may see what it reads.
        agent.team = team_of(blueprint)
        agent.save()
    columns = columns_of(blueprint.definition, blueprint.team)
    columns |= {"based_on": seen_version, "note": clean_reason(note, field="note")}
    last = agent.versions.filter(number=0, author=actor).order_by("-pk").first()
    if last and matches(last, columns):
        return last
    return agent.versions.create(number=0, author=actor, **columns)


def find_draft(key: int, actor: User) -> AgentVersion:
    require_admin(actor)
    drafts = AgentVersion.objects.filter(
        number=0, author=actor, agent__in=Agent.objects.within_reach_of(actor)
    )
    if draft := drafts.select_related("agent").filter(pk=key).first():
        return draft
    raise NotFound(_("There is no such draft, or it is not yours."))


def find_trial(turn_id: UUID, actor: User) -> AgentTurn:
    require_admin(actor)
    turn = find_turn(turn_id, actor)
    if not turn.version.is_trial or turn.requester_id != actor.pk:
        raise NotFound(_("There is no such trial, or it is not yours."))
    return turn
