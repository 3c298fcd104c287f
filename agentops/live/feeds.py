"""What each socket has to say. A feed remembers what it has sent, and checks its reader."""

from dataclasses import dataclass
from typing import Protocol, Self
from uuid import UUID

from django.db.models import Sum
from django.http import QueryDict
from django.utils.translation import gettext as _

from agentops.api.paging import LARGEST_SEQ, whole_number
from agentops.api.parsing import refuse_unknown
from agentops.live.marks import inbox_mark, session_topic
from agentops.live.messages import Message, News
from agentops.live.timelines import Place, Timelines
from agentops.templatetags.markdown import markdown
from approvals.models import Role, User
from approvals.people.accounts import require_role
from approvals.requests.visibility import decidable_by
from tools.base.errors import NotFound
from tools.base.secrets import masked
from turns.engine.events import INBOX
from turns.models import AgentTurn, Draft
from turns.reports.kin import events_under


class Feed(Protocol):
    @property
    def topic(self) -> str: ...

    def read(self, user: User) -> News:
        """What is new since the last read. Raise `Refused` if this person may not have it.

        A read that fails must leave the feed as it was, since it is tried again.
        """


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

    def read(self, user: User) -> News:
        timelines = Timelines([self.turn_id])
        timelines.load([self.place(user)])
        return self.take(timelines, user)

    def place(self, user: User) -> Place:
        return Place(user, self.turn_id, self.after)

    def take(self, timelines: Timelines, user: User) -> News:
        """Its share of what was loaded for many. This makes no query."""
        head = timelines.head_for(user, self.turn_id)
        if head is None:
            raise NotFound(_("There is no such turn, or you may not see it."))
        seqs = head.next_seqs(self.after)
        messages = [event for seq in seqs if (event := timelines.event(self.turn_id, seq))]
        self.after += len(seqs)
        if self.after < head.last_seq:
            return News(messages, has_more=True)
        if self.with_drafts and head.draft != self.draft:
            self.draft = head.draft
            messages.append(head.draft_message)
        if self.with_tasks and timelines.task_events[self.turn_id] != self.task_events:
            self.task_events = timelines.task_events[self.turn_id]
            messages.append(Message(type="tasks"))
        return News(messages)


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

    def read(self, user: User) -> News:
        turns = AgentTurn.objects.visible_to(user).filter(session=self.session_id)
        mark = turns.aggregate(mark=Sum("last_seq"))["mark"]
        if mark is None:
            raise NotFound(_("There is no such conversation, or you may not see it."))
        mark += events_under(turns)
        draft = Draft.objects.filter(turn__in=turns).values_list("turn", "text").first()
        messages = [] if mark == self.mark else [Message(type="changed")]
        earlier, self.draft, self.mark = self.draft, draft, mark
        if draft and draft != earlier:
            messages.append(_draft_message(*draft))
        elif earlier and not draft:
            messages.append(_draft_message(earlier[0], ""))
        return News(messages)


def _draft_message(turn_id: UUID, text: str) -> Message:
    return Message(type="draft", turn=str(turn_id), text=masked(text), html=markdown(text))


@dataclass
class InboxFeed:
    """It begins with `changed`, since it cannot know what the page last showed."""

    topic: str = INBOX
    mark: object = None

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        refuse_unknown(query, [], kind="parameter")
        return cls()

    def read(self, user: User) -> News:
        require_role(user, Role.REVIEWER, to=_("follow the inbox"))
        before, self.mark = self.mark, inbox_mark(decidable_by(user))
        return News([] if self.mark == before else [Message(type="changed")])
