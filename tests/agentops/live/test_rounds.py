import asyncio
import itertools

import pytest
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from agentops.live import rounds
from agentops.live.feeds import TurnFeed
from agentops.live.messages import News
from agentops.live.readers import Reader
from agentops.live.rounds import Follower, Rounds, read_round
from approvals.models import Role, User
from approvals.people.tokens import issue_token
from tests.agentops.console.pages import client_of
from tests.support.people import UserFactory
from tools.base import clock
from tools.base.errors import Forbidden, NotFound
from turns.actions.cancel import cancel
from turns.models import Agent, AgentTurn


def cookie_of(user):
    key = client_of(user).cookies[settings.SESSION_COOKIE_NAME].value
    return {"Cookie": f"{settings.SESSION_COOKIE_NAME}={key}"}


def following(turn, headers, after=0):
    feed = TurnFeed(turn.pk, after, with_drafts=True, with_tasks=True)
    return Follower(feed, Reader(RequestFactory().get("/", headers=headers)))


def submit(engine, **options):
    return engine.submit("refund", order_id="7", amount="5", **options)


def seqs(news):
    return [each["seq"] for each in news.messages]


def settle(followers):
    """A cookie is judged in full in its first two rounds."""
    for _ in range(2):
        assert all(isinstance(each, News) for each in read_round(followers).values())


def test_each_gets_its_own_share_of_a_round_and_an_event_is_written_once(engine, sam, sue, olga):
    turn, other = submit(engine), submit(engine, by=sue)
    cancel(turn.pk, actor=sam)
    turn.refresh_from_db()
    by_token = {"Authorization": f"Bearer {issue_token(olga, name='Test')}"}
    followers = [
        following(turn, cookie_of(sam)),
        following(turn, by_token, after=1),
        following(other, cookie_of(sue)),
        following(turn, cookie_of(sue)),
        following(turn, {"Cookie": f"{settings.SESSION_COOKIE_NAME}=made-up-session"}),
    ]

    whole, rest, own, hidden, unknown = map(read_round(followers).get, followers)

    assert seqs(whole) == [1, *seqs(rest)] == list(range(1, turn.last_seq + 1))
    assert whole.messages[-1].text is rest.messages[-1].text
    assert own.messages[0]["actor"] == "sue"
    assert (type(hidden), type(unknown)) == (NotFound, Forbidden)


def test_a_round_costs_no_query_more_for_each_operator_or_socket(engine, sam):
    def queries(people, turns):
        turns = [submit(engine) for _ in range(turns)]
        cookies = [cookie_of(UserFactory(holds=["operator"])) for _ in range(people)]
        followers = [following(turn, cookie) for turn in turns for cookie in cookies]
        settle(followers)
        for turn in turns:
            cancel(turn.pk, actor=sam)
        with CaptureQueriesContext(connection) as made:
            outcomes = read_round(followers)
        assert {each.messages[-1]["type"] for each in outcomes.values()} == {"turn_cancelled"}
        return len(made)

    assert queries(people=1, turns=2) == queries(people=1, turns=20) == queries(5, turns=2)


@pytest.mark.parametrize("team", [None, "desk"])
def test_a_round_admits_just_those_who_may_see_the_turn(engine, sam, root, team):
    turn = engine.run("refund", order_id="7", amount="5")
    desk, other = (Group.objects.create(name=name) for name in ("desk", "other"))
    Agent.objects.update(team=desk if team else None)
    people = [sam, root]
    for role, group in itertools.product(Role.values, (desk, other)):
        people.append(UserFactory(holds=[role]))
        people[-1].groups.add(group)
    followers = [following(turn, cookie_of(each)) for each in people]

    outcomes = read_round(followers)

    may = [AgentTurn.objects.visible_to(each).exists() for each in people]
    assert [isinstance(outcomes[each], News) for each in followers] == may
    for role in (Role.OPERATOR, Role.AUDITOR):
        holders = [sees for each, sees in zip(people, may, strict=True) if each.roles == {role}]
        assert holders == [True, team is None], f"The {role} of the team, and of another."


def test_a_login_that_is_lost_in_any_way_gets_nothing_more(engine, sam):
    def change(**fields):
        return lambda user, _: User.objects.filter(pk=user.pk).update(**fields)

    losses = [
        lambda user, session: session.delete(),
        lambda user, session: session.update(expire_date=clock.after(-86400 * 3650)),
        lambda user, session: user.user_roles.all().delete(),
        lambda user, session: Authenticator.objects.create(user=user, type="totp", data={}),
        change(password="another"),
        change(is_active=False),
    ]
    people = [UserFactory(holds=["staff"]) for _ in losses]
    turns = [submit(engine, by=each) for each in (*people, sam)]
    *losers, keeper = followers = [following(each, cookie_of(each.requester)) for each in turns]
    settle(followers)

    for lose, user, follower in zip(losses, people, losers, strict=True):
        lose(user, Session.objects.filter(pk=follower.reader.cookie))
    cancel(turns[-1].pk, actor=sam)
    outcomes = read_round(followers)

    assert [type(outcomes[each]) for each in losers] == [Forbidden] * len(losses)
    assert outcomes[keeper].messages[-1]["type"] == "turn_cancelled"


def test_what_is_committed_after_the_check_of_access_waits_for_the_next(engine, monkeypatch, sam):
    turn, admit = submit(engine), rounds._admit
    follower = following(turn, cookie_of(sam))

    def admit_and_lose(followers):
        admitted = admit(followers)
        Session.objects.all().delete()
        cancel(turn.pk, actor=sam)
        return admitted

    monkeypatch.setattr(rounds, "_admit", admit_and_lose)
    assert seqs(read_round([follower])[follower])[-1] == turn.last_seq


def test_a_round_that_loses_the_database_at_its_last_query_loses_no_event(engine, sam):
    def fail(execute, sql, *arguments):
        if '"depth" DESC' in sql:
            raise OperationalError
        return execute(sql, *arguments)

    follower = following(submit(engine), cookie_of(sam))
    with connection.execute_wrapper(fail), pytest.raises(OperationalError):
        read_round([follower])

    assert seqs(read_round([follower])[follower])[0] == 1


def test_news_does_not_queue_behind_a_crowd_that_catches_up(transactional_db, monkeypatch):
    crowd = [Follower(TurnFeed(None), None) for _ in range(20)]
    current, taken = Follower(TurnFeed(None), None, is_behind=False), []
    current.woken.set()

    def note(followers):
        taken.append(followers)
        return dict.fromkeys(followers, News([]))

    async def read_all():
        await asyncio.gather(*map(Rounds().read, [*crowd, current]))

    monkeypatch.setattr(rounds, "read_round", note)
    asyncio.run(read_all())

    assert taken == [[current, *crowd[:8]], crowd[8:16], crowd[16:]]
