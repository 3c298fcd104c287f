"""Running a turn again with its tools answered from the record. No tool of the agent's runs."""

import uuid
from dataclasses import replace
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from approvals.models import User
from tools.base.errors import Conflict, Invalid
from turns.actions.lookups import find_turn, require_operator
from turns.actions.submit import REPLAY_SESSION, new_turn
from turns.context.scripts import script_of
from turns.engine.files import copy_files
from turns.engine.labels import add_labels, labels_in
from turns.engine.locks import save_turn
from turns.engine.opening import record_submission
from turns.engine.scheduling import join_queue
from turns.models import AgentTurn, AgentVersion, Brief, Replay, SessionContext
from turns.models.replay import Script
from turns.providers.naming import model_fault


def fork(
    turn_id: UUID,
    *,
    actor: User,
    from_ordinal: int = 1,
    version: AgentVersion | None = None,
    prompt: str | None = None,
    model: str = "",
) -> AgentTurn:
    """Replies before that step are kept. A playbook runs with today's code."""
    source = find_turn(turn_id, actor)
    require_operator(source, actor, to=_("replay a turn"))
    if not source.has_ended:
        raise Conflict(_("Only a turn that has ended can be replayed."), code="not_ended")
    if not 1 <= from_ordinal <= max(source.items.count(), 1):
        raise Invalid.field("from_step", _("This turn has no such step."))
    if model and (fault := model_fault(model, settings.PROVIDERS)):
        raise Invalid.field("model", fault)
    brief = source.brief
    return start_replay(
        version or source.version,
        script_of(source, from_ordinal=from_ordinal),
        actor=actor,
        message=source.message,
        input_text=source.input_text,
        brief=replace(
            brief, model=model or brief.model, prompt=brief.prompt if prompt is None else prompt
        ),
        source=source,
        from_ordinal=from_ordinal,
    )


@transaction.atomic
def start_replay(
    version: AgentVersion,
    script: Script,
    *,
    actor: User,
    message: str,
    input_text: str,
    brief: Brief,
    source: AgentTurn | None = None,
    from_ordinal: int = 1,
    in_background: bool = False,
) -> AgentTurn:
    """The caller has checked that the actor may run this version, and see this script."""
    turn = new_turn(version, actor, actor, message, "")
    turn.is_replay, turn.is_background = True, in_background
    turn.input_text, turn.brief_text = input_text, brief.text
    turn.session = SessionContext(
        agent_id=version.agent_id, key=f"{REPLAY_SESSION}{uuid.uuid4().hex}", owner=actor
    )
    if source:  # Its key too, or its sealed secrets would match no recorded call.
        turn.session.role, turn.session.wrapped_key = (
            source.session.role,
            source.session.wrapped_key,
        )
    turn.session.save()
    join_queue(turn)
    Replay.objects.create(
        turn=turn, source=source, from_ordinal=from_ordinal, script_text=script.model_dump_json()
    )
    record_submission(turn)
    if source:
        add_labels(turn, labels_in(source.session_id))
        copy_files(turn, input_text, source=source.session)
    save_turn(turn)
    return turn
