"""What each socket has to say. A feed remembers what it has sent, and checks its reader."""

from dataclasses import dataclass
from typing import Any, Protocol, Self
from uuid import UUID

from django.db.models import Sum
from django.http import QueryDict
from django.utils.translation import gettext as _

from agentops.api.paging import LARGEST_SEQ, whole_number
from agentops.api.parsing import refuse_unknown
from agentops.api.resources.events import EventSerializer
from agentops.live.marks import inbox_mark, session_topic
from agentops.templatetags.markdown import markdown
from approvals.models import Role, User
from approvals.people.accounts import require_role
from approvals.requests.visibility import decidable_by
from tools.base.errors import NotFound
from tools.base.secrets import masked
from turns.engine.events import INBOX
from turns.models import AgentEvent, AgentTurn, Draft
from turns.reports.kin import events_under

EVENTS_AT_ONCE = 500


@dataclass(frozen=True)
class Batch:
    messages: list[dict[str, Any]]
    has_more: bool = False


class Feed(Protocol):
    @property
    def topic(self) -> str: ...

    def read(self, user: User) -> Batch:
        """What is new since the last read. Raise `Refused` if this person may not have it."""


@dataclass
class TurnFeed:
    turn_id: UUID
    after: int = 0
    with_drafts: bool = False
    with_tasks: bool = False
    draft: str = ""
    task_events: int = 0

    @classmethod
    def from_query(cls, query: QueryDict, *, id: UUID) -> Self:
        refuse_unknown(query, ["after", "drafts", "tasks"], kind="parameter")
        after = whole_number("after", query.get("after", "0"), least=0, most=LARGEST_SEQ)
        drafts = whole_number("drafts", query.get("drafts", "0"), least=0, most=1)
        tasks = whole_number("tasks", query.get("tasks", "0"), least=0, most=1)
        return cls(id, after, bool(drafts), bool(tasks))

    @property
    def topic(self) -> str:
        return str(self.turn_id)

    def read(self, user: User) -> Batch:
        # In one row, so that a draft never runs ahead of the events or trails behind them.
        turns = AgentTurn.objects.visible_to(user).filter(pk=self.turn_id)
        state = turns.values_list("last_seq", "draft__text").first()
        if state is None:
            raise NotFound(_("There is no such turn, or you may not see it."))
        last_seq, draft = state[0], state[1] or ""
        messages = self._events_through(min(last_seq, self.after + EVENTS_AT_ONCE))
        if self.after < last_seq:
            return Batch(messages, has_more=True)
        if self.with_drafts and draft != self.draft:
            self.draft = draft
            messages.append({"type": "draft", "text": masked(draft)})
        if self.with_tasks:
            count = events_under(AgentTurn.objects.filter(pk=self.turn_id))
            if count != self.task_events:
                self.task_events = count
                messages.append({"type": "tasks"})
        return Batch(messages)

    def _events_through(self, seq: int) -> list[dict[str, Any]]:
        if seq <= self.after:
            return []
        events = AgentEvent.objects.filter(turn=self.turn_id, seq__gt=self.after, seq__lte=seq)
        present = EventSerializer().to_representation
        messages = [present(event) for event in events.select_related("actor")]
        self.after = seq
        return messages


@dataclass
class SessionFeed:
    """`changed` at first and when a visible turn or a task of one changes, and any draft."""

    session_id: UUID
    mark: int | None = None
    draft: tuple[UUID, str] | None = None

    @classmethod
    def from_query(cls, query: QueryDict, *, id: UUID) -> Self:
        refuse_unknown(query, [], kind="parameter")
        return cls(id)

    @property
    def topic(self) -> str:
        return session_topic(self.session_id)

    def read(self, user: User) -> Batch:
        turns = AgentTurn.objects.visible_to(user).filter(session=self.session_id)
        before, self.mark = self.mark, turns.aggregate(mark=Sum("last_seq"))["mark"]
        if self.mark is None:
            raise NotFound(_("There is no such conversation, or you may not see it."))
        self.mark += events_under(turns)
        messages: list[dict[str, Any]] = [] if self.mark == before else [{"type": "changed"}]
        draft = Draft.objects.filter(turn__in=turns).values_list("turn", "text").first()
        earlier, self.draft = self.draft, draft
        if draft and draft != earlier:
            messages.append(_draft_message(*draft))
        elif earlier and not draft:
            messages.append(_draft_message(earlier[0], ""))
        return Batch(messages)


def _draft_message(turn_id: UUID, text: str) -> dict[str, Any]:
    return {"type": "draft", "turn": str(turn_id), "text": masked(text), "html": markdown(text)}


@dataclass
class InboxFeed:
    """It begins with `changed`, since it cannot know what the page last showed."""

    topic: str = INBOX
    mark: object = None

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        refuse_unknown(query, [], kind="parameter")
        return cls()

    def read(self, user: User) -> Batch:
        require_role(user, Role.REVIEWER, to=_("follow the inbox"))
        before, self.mark = self.mark, inbox_mark(decidable_by(user))
        return Batch([] if self.mark == before else [{"type": "changed"}])
