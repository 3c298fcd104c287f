import json
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base import canonical, clock
from tools.base.errors import Conflict, Forbidden, Invalid, KeyReused, NotFound, suggestion
from tools.base.limits import limits
from tools.base.prepared import prepared
from tools.base.secrets import vault
from tools.base.spellings.numbers import written
from tools.base.text import is_storable, shorten, storable, visible
from tools.declaration.parameters import within_limit
from tools.declaration.schemas import map_secrets
from turns.actions.roles import check_role, put_role
from turns.actions.texts import check_idempotency_key
from turns.engine.backlog import require_room
from turns.engine.events import digest
from turns.engine.files import attach_files
from turns.engine.labels import add_labels
from turns.engine.locks import lock_session, save_turn
from turns.engine.scheduling import join_queue
from turns.engine.shares import agent_lane
from turns.engine.submissions import record_submission
from turns.engine.tasks.starting import TASK_SESSION
from turns.models import Agent, AgentKind, AgentTurn, AgentVersion, Brief, SessionContext
from turns.planners.model.form import normalize_form
from turns.planners.playbook.declaration import loaded_playbooks

TRIAL_SESSION = "~trial-"
"""How a trial's session key begins. No other may, so no real turn can join a trial."""
REPLAY_SESSION = "~replay-"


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
    role: str = ""
    session_role: str | None = None
    labels: Collection[str] = ()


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
    lane: str = "",
    role: str = "",
    session_role: str | None = None,
    labels: Collection[str] = (),
) -> Submission:
    """Queue a turn. The same `idempotency_key` from the same caller returns the first turn.

    A `proxy` submits on the requester's behalf. Both must be allowed to, and neither may approve.
    `role` is for this turn alone. `session_role` stays with the session, and "" removes it.
    `labels` are the data labels of what is submitted, such as "untrusted".
    Whoever submits `in_background` keeps only a few turns due, and meets no limit on the backlog.
    """
    caller = proxy or requester
    require_role(caller, Role.STAFF, to=_("submit a task"))
    _check_session_key(session_key)
    _check_texts(message, idempotency_key)
    roles = storable(role), session_role and storable(session_role)
    body = canonical.dumps(input or {})
    asked = _Asked(storable(agent_name), session_key, message, body, *roles, labels)
    if earlier := _earlier(caller, requester, idempotency_key, asked):
        return earlier
    version = current_version(agent_name, caller)
    if proxy and not (requester.has_role(Role.STAFF) and _may_use(requester, version)):
        raise Invalid.field("on_behalf_of", _("Name a member of staff who may use this agent."))
    check_role(role, field="role")
    check_role(session_role or "", field="session_role")
    turn = new_turn(version, requester, caller, message, idempotency_key)
    turn.brief_text = Brief(role=role).text
    turn.owner, turn.is_background = _owner(version) or requester, in_background
    turn.lane = lane
    return _queue(turn, asked, input or {}, unless_under_way)


def submit_trial(
    draft: AgentVersion,
    *,
    actor: User,
    message: str = "",
    input: Mapping[str, Any] | None = None,
    idempotency_key: str = "",
) -> Submission:
    """Run one's own draft, in a session of its own. The gate stops it before each write."""
    require_role(actor, Role.ADMIN, to=_("try an agent"))
    reachable = Agent.objects.within_reach_of(actor).filter(pk=draft.agent_id)
    if not (draft.is_trial and draft.author_id == actor.pk and reachable.exists()):
        raise NotFound(_("There is no such draft, or it is not yours."))
    _check_texts(message, idempotency_key)
    # Derived from the key, so that a repeat is recognised as the same request.
    mark = uuid.uuid5(uuid.UUID(int=draft.pk), idempotency_key) if idempotency_key else uuid.uuid4()
    session_key = f"{TRIAL_SESSION}{mark.hex}"
    asked = _Asked(draft.agent.name, session_key, message, canonical.dumps(input or {}))
    if earlier := _earlier(actor, actor, idempotency_key, asked):
        return earlier
    return _queue(new_turn(draft, actor, actor, message, idempotency_key), asked, input or {})


def new_turn(
    version: AgentVersion, requester: User, caller: User, message: str, idempotency_key: str
) -> AgentTurn:
    allowed = version.limits
    return AgentTurn(
        version=version,
        requester=requester,
        submitted_by=caller,
        owner=requester,
        deadline=clock.after(allowed.deadline_seconds),
        step_limit=allowed.steps,
        token_limit=allowed.tokens,
        cost_limit=allowed.cost,
        priority=allowed.priority,
        message=message,
        idempotency_key=idempotency_key,
    )


def _queue(
    turn: AgentTurn, asked: _Asked, input: Mapping[str, Any], unless_under_way: bool = False
) -> Submission:
    if not turn.is_background:
        require_room(agent_lane(turn.version.agent_id))
    try:
        _store(turn, asked, input, unless_under_way)
    except IntegrityError:  # The same key arrived twice at once, and the other one won.
        if earlier := _earlier(turn.submitted_by, turn.requester, turn.idempotency_key, asked):
            return earlier
        raise
    return Submission(turn, is_new=True)


def current_version(agent_name: str, user: User) -> AgentVersion:
    agent = next(iter(_agent_named(storable(agent_name))), None)
    is_open = agent and agent.team_id is None and not agent.is_draft
    if not (agent and agent.current_version and (is_open or _may_use(user, agent.current_version))):
        agents = Agent.objects.visible_to(user).exclude(current_version=None)
        hint = suggestion(agent_name, agents.values_list("name", flat=True))
        raise unknown_agent(agent_name, hint)
    agent.current_version.agent = agent
    return agent.current_version


@prepared
def _agent_named(name: str) -> QuerySet[Agent]:
    return Agent.objects.select_related("current_version").filter(name=name)


def unknown_agent(name: str, hint: str = "") -> NotFound:
    message = _("There is no agent named '%(name)s'.") % {"name": visible(shorten(name, 64))}
    return NotFound(message + hint, code="unknown_agent")


def _may_use(user: User, version: AgentVersion) -> bool:
    return Agent.objects.visible_to(user).filter(pk=version.agent_id).exists()


def _refuse_a_twin(turn: AgentTurn) -> None:
    twins = turn.requester.turns.unfinished().exclude(idempotency_key=turn.idempotency_key)
    twin = twins.filter(
        version__agent=turn.version.agent_id, message=turn.message, input_text=turn.input_text
    ).first()
    if twin:
        message = _("You already asked for exactly this, as %(reference)s.")
        raise AlreadyUnderWay(message % {"reference": twin.reference})


def _owner(version: AgentVersion) -> User | None:
    active = User.objects.filter(is_active=True)
    return active.filter(username=version.owner_name).first() if version.owner_name else None


@transaction.atomic
def _store(
    turn: AgentTurn, asked: _Asked, input: Mapping[str, Any], unless_under_way: bool
) -> None:
    turn.session, is_first = SessionContext.objects.get_or_create(
        agent_id=turn.version.agent_id, key=asked.session_key, defaults={"owner": turn.requester}
    )
    if turn.session.owner_id != turn.requester_id and not _is_guest(turn):
        message = _("That session belongs to someone else. Choose another key.")
        raise Forbidden(message, code="not_your_session")
    if turn.session.owner_id != turn.requester_id and asked.session_role is not None:
        message = _("Only %(owner)s can change this conversation's role.")
        raise Forbidden(message % {"owner": turn.session.owner}, code="not_your_session")
    with turn.session.vault():
        turn.input_text = normalize_input(
            turn.version, turn.message, input, is_follow_up=not is_first
        )
    turn.submission_digest = _fingerprint(turn, asked) if turn.idempotency_key else ""
    if unless_under_way:
        _refuse_a_twin(turn)
    join_queue(turn)
    record_submission(turn)
    add_labels(turn, asked.labels)
    attach_files(turn, turn.input_text, actor=turn.submitted_by)
    save_turn(turn)
    if asked.session_role is not None:  # Last, as it takes the trail's lock.
        put_role(lock_session(turn.session_id), asked.session_role, actor=turn.submitted_by)


def _is_guest(turn: AgentTurn) -> bool:
    """Under the session's lock, which taking a guest off it needs too."""
    return lock_session(turn.session_id).members.filter(user=turn.requester_id).exists()


def _check_session_key(session_key: str) -> None:
    if not 0 < len(session_key) <= 200 or not session_key.isprintable() or "/" in session_key:
        raise Invalid.field("session", _("Use 1 to 200 printable characters, and no slash."))
    if session_key.startswith(TRIAL_SESSION):
        raise Invalid.field("session", _("Such keys are kept for trials, which cannot be joined."))
    if session_key.startswith((TASK_SESSION, REPLAY_SESSION)):
        raise Invalid.field("session", _("Such keys are kept for tasks and replays."))


def _check_texts(message: str, idempotency_key: str) -> None:
    check_idempotency_key(idempotency_key)
    if not is_storable(message):
        raise Invalid.field("message", _("The text holds a NUL or half of a character."))
    if len(message.encode()) > (most := limits().arguments_bytes):
        fault = _("Use at most %(most)s bytes (limits.arguments_bytes).")
        raise Invalid.field("message", fault % {"most": written(most)})


def normalize_input(
    version: AgentVersion, message: str, input: Mapping[str, Any], *, is_follow_up: bool = False
) -> str:
    """The input as it is stored, or Invalid. A secret in it needs an open vault."""
    if version.kind == AgentKind.MODEL:
        if version.fields_text:
            text = normalize_form(version.fields_text, input, may_be_left_out=is_follow_up)
        else:
            text = within_limit(canonical.dumps(input))
        if not message.strip() and text == "{}":
            raise Invalid.field("message", _("Say what the agent should do."))
        return text
    playbook = loaded_playbooks.get(version.agent.name)
    if playbook is None:
        message = _("This web process started before that agent existed. Restart it.")
        raise NotFound(message, code="unknown_agent")
    return playbook.parameters.normalize(input)


def _fingerprint(turn: AgentTurn, asked: _Asked) -> str:
    """With secrets sealed first, so that a guess at one cannot be tested against it."""
    with turn.session.vault():
        body = map_secrets(turn.version.schema or {}, json.loads(asked.body), vault().seal)
    parts = [asked.agent_name, asked.session_key, asked.message, body]
    return digest(turn, canonical.spell([*parts, asked.role, asked.session_role]))


def _earlier(caller: User, requester: User, key: str, asked: _Asked) -> Submission | None:
    turn = caller.submitted_turns.filter(idempotency_key=key).first() if key else None
    if turn and (turn.requester, turn.submission_digest) != (requester, _fingerprint(turn, asked)):
        raise KeyReused(_("That idempotency key was already used for a different request."))
    return Submission(turn, is_new=False) if turn else None
