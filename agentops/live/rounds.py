"""Sockets read in rounds: all that are due share one visit to the database."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from channels.db import database_sync_to_async

from agentops.live.feeds import Feed, TurnFeed
from agentops.live.messages import News
from agentops.live.readers import Admissions, Reader
from agentops.live.timelines import Timelines
from approvals.models import User
from tools.base.database import UNAVAILABLE
from turns.engine.events import INBOX

UNHURRIED_A_ROUND = 8
"""So that backlogs, inboxes and a crowd that reconnects cannot hold up the others' news."""


@dataclass(eq=False)
class Follower:
    feed: Feed
    reader: Reader
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    is_behind: bool = True

    @property
    def is_hurried(self) -> bool:
        return self.woken.is_set() and not self.is_behind and self.feed.topic != INBOX


Outcomes = dict[Follower, News | Exception]


class Rounds:
    """One at a time, on one connection. The longer one takes, the more the next one serves."""

    def __init__(self) -> None:
        self._waiting: dict[Follower, asyncio.Future[News]] = {}
        self._running: asyncio.Task[None] | None = None

    async def read(self, follower: Follower) -> News:
        answer: asyncio.Future[News] = asyncio.get_running_loop().create_future()
        self._waiting[follower] = answer
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())
        try:
            return await answer
        finally:
            self._waiting.pop(follower, None)

    async def _run(self) -> None:
        while answers := self._take():
            try:
                outcomes = await database_sync_to_async(read_round)(list(answers))
            except Exception as error:
                outcomes = dict.fromkeys(answers, error)
            for follower, outcome in outcomes.items():
                if answers[follower].cancelled():
                    continue
                if isinstance(outcome, Exception):
                    answers[follower].set_exception(outcome)
                else:
                    follower.is_behind = outcome.has_more
                    answers[follower].set_result(outcome)

    def _take(self) -> dict[Follower, asyncio.Future[News]]:
        hurried = [each for each in self._waiting if each.is_hurried]
        others = [each for each in self._waiting if not each.is_hurried]
        taken = {each: self._waiting.pop(each) for each in hurried + others[:UNHURRIED_A_ROUND]}
        for follower in taken:
            follower.woken.clear()  # Before the read, so that a commit during it is not missed.
        return taken


def read_round(followers: Collection[Follower]) -> Outcomes:
    """If this raises, no feed has moved. One follower's failure is only its own outcome."""
    turn_feeds = {each: each.feed for each in followers if isinstance(each.feed, TurnFeed)}
    timelines = Timelines(feed.turn_id for feed in turn_feeds.values())
    users, outcomes = _admit(followers)
    timelines.load([feed.place(users[each]) for each, feed in turn_feeds.items() if each in users])
    for follower, user in users.items():
        try:
            feed = turn_feeds.get(follower)
            outcomes[follower] = feed.take(timelines, user) if feed else follower.feed.read(user)
        except Exception as error:
            outcomes[follower] = error
    return outcomes


def _admit(followers: Collection[Follower]) -> tuple[dict[Follower, User], Outcomes]:
    admissions = Admissions([each.reader for each in followers])
    users: dict[Follower, User] = {}
    failures: Outcomes = {}
    for follower in followers:
        try:
            users[follower] = admissions.user_of(follower.reader)
        except UNAVAILABLE:
            raise
        except Exception as error:
            failures[follower] = error
    return users, failures


rounds = Rounds()
