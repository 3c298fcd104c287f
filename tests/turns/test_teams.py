"""A role reaches only the agents of its holder's teams."""

import pytest

from agentops.home.loading import load_home
from agentops.testing import call
from approvals.people.accounts import set_groups
from approvals.requests.visibility import visible_requests
from tests.support.people import reviewer
from tools.base.errors import Forbidden, Invalid, NotFound
from turns.actions.cancel import cancel
from turns.actions.pause import pause
from turns.actions.retry import retry
from turns.actions.submit import submit
from turns.models import AgentTurn


@pytest.fixture
def give_to(engine, model, home):
    model.otherwise = lambda request: call("refund_order", {"order_id": "1", "amount": "5"})

    def give_to(team):
        (home / "agents/support.md").write_text(
            f"---\ntools: [refund_order]\nteam: {team}\n---\nHi"
        )
        load_home()

    return give_to


def sees(user):
    return AgentTurn.objects.visible_to(user).count(), visible_requests(user).count()


def test_another_teams_people_neither_see_nor_touch_an_agent(
    engine, give_to, sam, sue, rita, olga, root
):
    give_to("desk")
    set_groups(sam, ["desk"])
    dora = reviewer("dora", "desk")
    turn = engine.run("support", "Refund it")

    assert [sees(each) for each in (sam, dora, root)] == [(1, 1)] * 3
    assert [sees(each) for each in (sue, rita, olga)] == [(0, 0)] * 3
    with pytest.raises(NotFound, match=r"'support'\.$"):
        engine.submit("support", "Hello", by=sue)
    with pytest.raises(NotFound):
        cancel(turn.pk, actor=olga)
    with pytest.raises(Invalid):
        pause("agent", "support", actor=olga)
    with pytest.raises(Invalid, match="on_behalf_of"):
        submit("support", session_key="s", requester=sue, proxy=sam, message="Hello")


def test_a_rules_group_decides_for_a_team_without_operating_it(engine, give_to, sam):
    give_to("desk")
    set_groups(sam, ["desk"])
    fay = reviewer("fay", "finance")
    fay.user_roles.create(role="operator")
    vars(fay).pop("roles", None)
    engine.rules({"effect": "require", "reviewers": "finance"})
    turn = engine.run("support", "Refund it")
    assert sees(fay) == (1, 1)
    with pytest.raises(Forbidden, match="this agent's team"):
        retry(turn.pk, actor=fay)


def test_history_moves_with_its_agent(engine, give_to, olga):
    engine.run("support", "Refund it")
    assert sees(olga) == (1, 1)
    give_to("desk")
    assert sees(olga) == (0, 0)
