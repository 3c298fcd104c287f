"""People add, correct and remove memories. The trail names each change, and holds no text."""

from datetime import datetime
from types import EllipsisType
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from approvals.people.accounts import require_role
from tools.base import clock
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound
from tools.base.limits import DAY, MOST_DAYS
from tools.base.text import storable
from tools.declaration.modes import Flow
from turns.actions.submit import unknown_agent
from turns.memory.keeping import Shelf, clean_text, refuse_if_held, store
from turns.models import Agent
from turns.models.memory import Memory, MemoryScope, keeps_shared_memories


def find_memory(memory_id: UUID, user: User) -> Memory:
    memories = Memory.objects.visible_to(user).select_related("agent", "author")
    if memory := memories.filter(pk=memory_id).first():
        return memory
    raise NotFound(_("There is no such memory. It may have expired, or been removed."))


def may_change(memory: Memory, user: User) -> bool:
    """For one that they can see."""
    return keeps_shared_memories(user) if memory.is_shared else memory.user_id == user.pk


def agents_to_tell(user: User) -> QuerySet[Agent]:
    return Agent.objects.visible_to(user).exclude(current_version=None)


@transaction.atomic
def add_memory(
    agent: str,
    text: str,
    *,
    actor: User,
    scope: str = MemoryScope.OWN,
    private: bool = True,
    expires_at: datetime | None = None,
) -> Memory:
    if is_shared := scope == MemoryScope.SHARED:
        _require_keeper(actor)
    else:
        require_role(actor, Role.STAFF, to=_("add a personal memory"))
    if (found := agents_to_tell(actor).filter(name=storable(agent)).first()) is None:
        raise unknown_agent(agent)
    text, shelf = clean_text(text), Shelf(found.pk, None if is_shared else actor.pk)
    _check_expiry(expires_at)
    shelf.lock()
    _refuse_a_twin(shelf, text)
    memory = shelf.new(text, author_id=actor.pk)
    store(memory, labels=[Flow.PRIVATE] if private else [], expires_at=expires_at)
    _record(Change.MEMORY_ADDED, memory, actor)
    return memory


@transaction.atomic
def correct_memory(
    memory_id: UUID,
    *,
    actor: User,
    seen_version: int,
    text: str | None = None,
    private: bool = False,
    expires_at: datetime | EllipsisType | None = ...,
) -> Memory:
    """What is left out stays as it is. It keeps its labels, as most of its text may remain."""
    shelf, memory = _locked(memory_id, actor)
    if memory.revision != seen_version:
        message = _("This memory changed after you opened it. Read it again before you save.")
        raise Conflict(message, code="memory_changed")
    if text is not None and (text := clean_text(text)) != memory.text:
        _refuse_a_twin(shelf, text)
        memory.text, memory.author, memory.is_corrected = text, actor, True
    elif expires_at is ... and (memory.is_private or not private):
        return memory
    if expires_at is ...:
        expires_at = memory.ends_at
    else:
        _check_expiry(expires_at)
    store(memory, labels=[Flow.PRIVATE] if private else [], expires_at=expires_at)
    _record(Change.MEMORY_CORRECTED, memory, actor)
    return memory


@transaction.atomic
def remove_memory(memory_id: UUID, *, actor: User) -> None:
    _shelf, memory = _locked(memory_id, actor)
    Memory.objects.filter(pk=memory.pk).delete()
    _record(Change.MEMORY_REMOVED, memory, actor)


def _locked(memory_id: UUID, actor: User) -> tuple[Shelf, Memory]:
    memory = find_memory(memory_id, actor)
    if memory.is_shared:
        _require_keeper(actor)
    shelf = Shelf(memory.agent_id, memory.user_id)
    shelf.lock()
    # The row too, or saving it could bring back one that was erased meanwhile.
    list(shelf.memories.select_for_update().filter(pk=memory_id).values_list("pk"))
    refuse_if_held(memory := find_memory(memory_id, actor))
    return shelf, memory


def _require_keeper(user: User) -> None:
    if not keeps_shared_memories(user):
        raise Forbidden(_("Only an operator or an admin can change an agent's shared memories."))


def _refuse_a_twin(shelf: Shelf, text: str) -> None:
    if twin := shelf.twin_of(text):
        message = _("The agent already remembers exactly this, as %(reference)s.")
        raise Conflict(message % {"reference": twin.reference}, code="memory_exists")


def _check_expiry(expires_at: datetime | None) -> None:
    if expires_at and not clock.now() < expires_at <= clock.after(MOST_DAYS * DAY):
        raise Invalid.field("expires_at", _("Choose a time within the next ten years."))


def _record(change: Change, memory: Memory, actor: User) -> None:
    detail = {"agent": memory.agent.name, "scope": memory.scope.value, "version": memory.revision}
    record_change(change, str(memory.pk), actor=actor, **detail)
