import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError, transaction

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base import canonical, clock
from tools.base.errors import Conflict, Forbidden, Invalid, KeyReused, NotFound, suggestion
from tools.base.limits import limits
from tools.base.secrets import vault
from tools.base.text import is_storable, shorten, storable, visible
from tools.declaration.parameters import within_limit
from tools.declaration.schemas import map_secrets
from turns.actions.lookups import check_idempotency_key
from turns.engine.events import digest, record
from turns.engine.files import attach_files
from turns.engine.locks import save_turn
from turns.engine.scheduling import join_queue
from turns.models import Agent, AgentKind, AgentTurn, AgentVersion, Event, SessionContext
from turns.planners.playbook.declaration import loaded_playbooks


class AlreadyUnderWay(Conflict):
    code = "already_under_way"


@dataclass(frozen=True)
class Submission:
    turn: AgentTurn
    is_new: bool


@dataclass(frozen=True)
class _Asked:
    agent_name: str
    session_key: str
    message: str
    body: str


def submit(
    agent_name: str,
    *,
    session_key: str,
    requester: User,
    message: str = "",
    input: Mapping[str, Any] | None = None,
    idempotency_key: str = "",
    unless_under_way: bool = False,
    proxy: User | None = None,
    in_background: bool = False,
) -> Submission:
    """Queue a turn. The same `idempotency_key` from the same caller returns the first turn.

    A `proxy` submits on the requester's behalf. Both must be allowed to, and neither may approve.
    """
    caller = proxy or requester
    require_role(caller, Role.STAFF, to="submit a task")
    _check_texts(session_key, message, idempotency_key)
    asked = _Asked(storable(agent_name), session_key, message, canonical.dumps(input or {}))
    if earlier := _earlier(caller, requester, idempotency_key, asked):
        return earlier
    version = current_version(agent_name, caller)
    if proxy and not (requester.has_role(Role.STAFF) and _may_use(requester, version)):
        raise Invalid.field("on_behalf_of", "Name a member of staff who may use this agent.")
    allowed = version.limits
    turn = AgentTurn(
        version=version,
        requester=requester,
        submitted_by=caller,
        owner=_owner(version) or requester,
        deadline=clock.after(allowed.deadline_seconds),
        step_limit=allowed.steps,
        token_limit=allowed.tokens,
        cost_limit=allowed.cost,
        message=message,
        idempotency_key=idempotency_key,
        is_background=in_background,
    )
    try:
        _store(turn, asked, input or {}, unless_under_way)
    except IntegrityError:  # The same key arrived twice at once, and the other one won.
        if earlier := _earlier(caller, requester, idempotency_key, asked):
            return earlier
        raise
    return Submission(turn, is_new=True)


def current_version(agent_name: str, user: User) -> AgentVersion:
    agents = Agent.objects.visible_to(user).exclude(current_version=None)
    agent = agents.select_related("current_version").filter(name=storable(agent_name)).first()
    if agent is None or agent.current_version is None:
        hint = suggestion(agent_name, agents.values_list("name", flat=True))
        message = f"There is no agent named '{visible(shorten(agent_name, 64))}'.{hint}"
        raise NotFound(message, code="unknown_agent")
    return agent.current_version


def _may_use(user: User, version: AgentVersion) -> bool:
    return Agent.objects.visible_to(user).filter(pk=version.agent_id).exists()


def _refuse_a_twin(turn: AgentTurn) -> None:
    twins = turn.requester.turns.unfinished().exclude(idempotency_key=turn.idempotency_key)
    twin = twins.filter(
        version__agent=turn.version.agent_id, message=turn.message, input_text=turn.input_text
    ).first()
    if twin:
        raise AlreadyUnderWay(f"You already asked for exactly this, as {twin.reference}.")


def _owner(version: AgentVersion) -> User | None:
    active = User.objects.filter(is_active=True)
    return active.filter(username=version.owner_name).first() if version.owner_name else None


@transaction.atomic
def _store(
    turn: AgentTurn, asked: _Asked, input: Mapping[str, Any], unless_under_way: bool
) -> None:
    turn.session, _ = SessionContext.objects.get_or_create(
        agent_id=turn.version.agent_id, key=asked.session_key, defaults={"owner": turn.requester}
    )
    if turn.session.owner_id != turn.requester_id:
        message = "That session belongs to someone else. Choose another key."
        raise Forbidden(message, code="not_your_session")
    with turn.session.vault():
        turn.input_text = normalize_input(turn.version, turn.message, input)
    turn.submission_digest = _fingerprint(turn, asked) if turn.idempotency_key else ""
    if unless_under_way:
        _refuse_a_twin(turn)
    join_queue(turn)
    record(
        turn,
        Event.TURN_SUBMITTED,
        actor=turn.submitted_by,
        requester=turn.requester_id,
        version=turn.version_id,
        version_digest=digest(turn, turn.version.text),
        message_digest=digest(turn, turn.message),
        input_digest=digest(turn, turn.input_text),
    )
    attach_files(turn, turn.input_text, actor=turn.submitted_by)
    save_turn(turn)


def _check_texts(session_key: str, message: str, idempotency_key: str) -> None:
    if not 0 < len(session_key) <= 200 or not session_key.isprintable() or "/" in session_key:
        raise Invalid.field("session", "Use 1 to 200 printable characters, and no slash.")
    check_idempotency_key(idempotency_key)
    if not is_storable(message):
        raise Invalid.field("message", "The text holds a NUL or half of a character.")
    if len(message.encode()) > (most := limits().arguments_bytes):
        raise Invalid.field("message", f"Use at most {most:,} bytes (limits.arguments_bytes).")


def normalize_input(version: AgentVersion, message: str, input: Mapping[str, Any]) -> str:
    """The input as it is stored, or Invalid. A secret in it needs an open vault."""
    if version.kind == AgentKind.MODEL:
        if not message.strip() and not input:
            raise Invalid.field("message", "Say what the agent should do.")
        return within_limit(canonical.dumps(input))
    playbook = loaded_playbooks.get(version.agent.name)
    if playbook is None:
        message = "This web process started before that agent existed. Restart it."
        raise NotFound(message, code="unknown_agent")
    return playbook.parameters.normalize(input)


def _fingerprint(turn: AgentTurn, asked: _Asked) -> str:
    """With secrets sealed first, so that a guess at one cannot be tested against it."""
    with turn.session.vault():
        body = map_secrets(turn.version.schema or {}, json.loads(asked.body), vault().seal)
    return digest(turn, canonical.spell([asked.agent_name, asked.session_key, asked.message, body]))


def _earlier(caller: User, requester: User, key: str, asked: _Asked) -> Submission | None:
    turn = caller.submitted_turns.filter(idempotency_key=key).first() if key else None
    if turn and (turn.requester, turn.submission_digest) != (requester, _fingerprint(turn, asked)):
        raise KeyReused("That idempotency key was already used for a different request.")
    return Submission(turn, is_new=False) if turn else None
