"""Quorums, stages, stand-ins, owners, reminders and revocation."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection

from agentops.sdk import Run, tool
from approvals.people.absences import end_absence, plan_absence
from approvals.people.accounts import set_groups, set_roles
from approvals.requests.visibility import awaiting, decidable_by
from tests.support.people import reviewer
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound, Refused
from turns.actions.approve import approve
from turns.actions.collaborate import claim, comment, comments, reassign
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.actions.revoke import revoke
from turns.actions.submit import submit

REFUND = {"order_id": "1042", "amount": "40"}
STAGES = [{"reviewers": "managers"}, {"reviewers": "finance"}]


@pytest.fixture
def ask(engine):
    """Put one `require` rule in force for each set of terms. Return a turn and its request."""

    def ask(*rules, **options):
        engine.rules(*({"tool": "refund_order", "effect": "require", **each} for each in rules))
        turn = engine.run("refund", **REFUND, **options)
        return turn, engine.request(turn)

    return ask


def yes(request, user, **options):
    return approve(request.pk, reviewer=user, seen_hash=request.action_hash, **options).status


def test_a_quorum_takes_different_people(engine, ask, rita, ravi, outside):
    turn, request = ask({"quorum": 2})
    assert yes(request, rita) == "pending"
    with pytest.raises(Conflict, match="already counts"):
        yes(request, rita)
    engine.work(turn)
    assert (turn.status, list(awaiting(rita)), list(awaiting(ravi))) == (
        "awaiting_approval",
        [],
        [request],
    )
    engine.approve(turn, by=ravi)
    assert len(outside.refunds) == 1


def test_one_person_voting_twice_at_once_is_one_vote(transactional_db, ask, rita, ravi):
    _, request = ask({"quorum": 2})
    together = threading.Barrier(2)

    def vote(_):
        together.wait()
        try:
            return yes(request, rita)
        except Refused as refusal:
            return refusal.code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(vote, "ab")) == ["already_counted", "pending"]
    assert (request.decisions.count(), request.seats.count()) == (1, 1)


def test_stages_go_in_order_and_a_person_counts_once(ask, rita):
    both, fay = reviewer("bo", "managers", "finance"), reviewer("fay", "finance")
    _, request = ask({"stages": STAGES})
    with pytest.raises(NotFound):
        yes(request, rita)
    with pytest.raises(Forbidden, match="not your turn"):
        yes(request, fay)
    assert list(awaiting(fay)) == []

    yes(request, both)
    with pytest.raises(Conflict):
        yes(request, both)
    assert yes(request, fay) == "approved"


def test_every_matching_rule_must_be_met(ask, rita, ravi):
    fay = reviewer("fay", "finance")
    _, request = ask({"quorum": 2}, {"reviewers": "finance"})
    assert [yes(request, each) for each in (rita, ravi, fay)] == ["pending", "pending", "approved"]
    _, request = ask({"quorum": 2}, {"reviewers": "finance"})
    assert [yes(request, each) for each in (fay, rita)] == ["pending", "approved"]


def test_one_no_is_enough_and_an_edit_starts_the_count_again(engine, ask, rita, ravi):
    fay, (turn, request) = reviewer("fay"), ask({"quorum": 2})
    yes(request, rita)
    arguments = {**REFUND, "amount": "41"}
    edited = edit(request.pk, reviewer=ravi, seen_hash=request.action_hash, arguments=arguments)
    assert yes(edited, fay) == "pending"
    reject(edited.pk, reviewer=rita, seen_hash=edited.action_hash, reason="No.")
    engine.work(turn)
    assert turn.outcome == "declined"


def test_an_approver_who_left_the_group_no_longer_counts(engine, ask, outside):
    fay, _ = reviewer("fay", "finance"), reviewer("finn", "finance")
    turn, request = ask({"reviewers": "finance"})
    yes(request, fay)
    set_groups(fay, [])
    engine.work()
    assert (engine.request(turn).cause, outside.refunds) == ("approver_ineligible", [])


def away(user, stand_in, clock):
    ends_at = clock.now() + timedelta(days=2)
    return plan_absence(user, actor=user, stand_in=stand_in.username, ends_at=ends_at)


def test_a_stand_in_counts_as_the_absent_person_and_only_once(ask, rita, ravi, clock):
    fay, finn = reviewer("fay", "finance"), reviewer("finn", "finance")
    for absent, stand_in in [(fay, rita), (fay, ravi), (finn, rita)]:
        away(absent, stand_in, clock)
    _, request = ask({"reviewers": "finance", "quorum": 2})
    yes(request, ravi)
    with pytest.raises(Conflict):
        yes(request, fay)
    assert yes(request, rita) == "approved"
    assert list(map(str, request.seats.all())) == ["ravi for fay", "rita for finn"]

    _, request = ask({"reviewers": "finance", "quorum": 2})
    yes(request, rita)
    with pytest.raises(Conflict):
        yes(request, rita)


def test_a_stand_in_has_no_more_say_than_the_absent_person_and_only_meanwhile(
    ask, sam, rita, clock
):
    set_roles(sam, ["staff", "reviewer"])
    set_groups(sam, ["finance"])
    fay = reviewer("fay", "finance")
    away(sam, rita, clock)
    _, request = ask({"reviewers": "finance"})
    with pytest.raises(Forbidden):
        yes(request, rita)

    absence = away(fay, rita, clock)
    assert ask({"reviewers": "finance"})[1].owner == rita
    end_absence(absence.pk, actor=fay)
    with pytest.raises(Forbidden):
        yes(request, rita)


def test_whoever_submitted_for_another_cannot_approve(engine, sam, root):
    turn = submit("refund", session_key="s", requester=sam, proxy=root, input=REFUND).turn
    engine.work()
    with pytest.raises(Forbidden, match="You had a part in asking"):
        yes(engine.request(turn), root)


def test_a_rule_can_let_one_person_ask_edit_and_approve(ask, root):
    _, request = ask({"requester_may_approve": True, "editor_may_approve": True}, by=root)
    arguments = {**REFUND, "amount": "41"}
    edited = edit(request.pk, reviewer=root, seen_hash=request.action_hash, arguments=arguments)
    assert (list(awaiting(root)), yes(edited, root)) == ([edited], "approved")

    _, request = ask({"requester_may_approve": True}, {}, by=root)
    with pytest.raises(Forbidden):
        yes(request, root)


def test_a_rule_can_demand_a_fresh_login(ask, rita, clock):
    _, request = ask({"fresh_login_seconds": 300})
    for logged_in_at in (None, clock.now() - timedelta(minutes=6)):
        with pytest.raises(Forbidden, match="log in again"):
            yes(request, rita, logged_in_at=logged_in_at)
    assert yes(request, rita, logged_in_at=clock.now()) == "approved"


def test_requests_are_shared_out_and_can_be_claimed_or_handed_over(ask, sam, rita, ravi, olga):
    first, second = ask()[1], ask()[1]
    assert (first.owner, second.owner) == (rita, ravi)
    assert claim(first.pk, reviewer=ravi).is_claimed
    assert reassign(first.pk, actor=olga, owner="rita").owner == rita
    with pytest.raises(Invalid, match="who may approve"):
        reassign(first.pk, actor=rita, owner="olga")
    with pytest.raises(Forbidden):
        reassign(first.pk, actor=sam, owner="ravi")
    assert yes(first, ravi) == "approved"


def test_a_request_that_nobody_may_decide_goes_to_an_operator_until_someone_may(
    transactional_db, engine, ask, rita
):
    turn, request = ask({"reviewers": "finance"})
    assert (turn.status, turn.error_code, request.owner) == ("needs_operator", "no_approver", None)
    set_groups(rita, ["finance"])
    engine.run_jobs(turn, request)
    assert (turn.status, request.owner) == ("awaiting_approval", rita)


def test_a_quorum_that_cannot_be_completed_goes_to_an_operator(engine, ask):
    turn, _ = ask({"quorum": 2})
    engine.approve(turn)
    assert turn.error_code == "no_approver"


def test_a_new_rule_reaches_requests_that_already_wait(transactional_db, engine, ask, ravi):
    turn, _ = ask()
    engine.rules({"tool": "refund_order", "effect": "require", "quorum": 2})
    engine.run_jobs()
    assert engine.request(turn).cause == "rules_changed"


def test_a_request_is_reminded_of_then_escalated_then_expires(engine, ask, clock):
    _, boss = reviewer("fay", "finance"), reviewer("bo", "bosses")
    hours = {"remind_after_seconds": 2, "escalate_after_seconds": 3, "expires_seconds": 4}
    terms = {key: each * 3600 for key, each in hours.items()}
    turn, request = ask({"reviewers": "finance", "escalate_to": "bosses", **terms})
    seen = []
    for _ in range(4):
        clock.advance(minutes=61)
        engine.work()
        last = turn.events.filter(type__startswith="approval_").last().type
        seen.append((last.removeprefix("approval_"), request in awaiting(boss)))
    assert seen == [
        ("requested", False),
        ("reminded", False),
        ("escalated", True),
        ("expired", False),
    ]


def test_an_approval_can_be_revoked_until_its_action_begins(engine, ask, sam, rita, outside):
    turn, request = ask()
    yes(request, rita)
    with pytest.raises(Forbidden):
        revoke(request.pk, actor=sam, reason="Mine.")
    revoke(request.pk, actor=rita, reason="Wrong order.")
    engine.work(turn)
    assert (turn.output_text, outside.refunds) == (
        "Not refunded: Approval revoked: Wrong order.",
        [],
    )

    turn, request = ask()
    engine.approve(turn)
    with pytest.raises(Conflict, match="too late"):
        revoke(request.pk, actor=rita, reason="Oops.")


def test_revoking_a_confirmation_stops_its_further_use(engine, olga):
    @tool(mode="confirm_once")
    def unlock() -> None: ...

    def door(run: Run) -> None:
        run.call(unlock)

    engine.install(unlock)
    first = engine.play(door)
    request = engine.request(first)
    engine.approve(first)
    revoke(request.pk, actor=olga, reason="Lost badge.")
    assert engine.run("door", session=first.session.key).status == "awaiting_approval"


def test_those_who_see_a_request_can_discuss_it(ask, sam, sue, rita):
    _, request = ask()
    comment(request.pk, actor=rita, text="Why so much?")
    comment(request.pk, actor=sam, text="Two items broke.")
    with pytest.raises(NotFound):
        comment(request.pk, actor=sue, text="Hello")
    assert [(each.actor, each.note) for each in comments(request)] == [
        (rita, "Why so much?"),
        (sam, "Two items broke."),
    ]


def test_a_stand_in_does_not_get_the_absent_persons_history(ask, rita, clock):
    fay = reviewer("fay", "finance")
    old, waiting = (ask({"reviewers": "finance"})[1] for _ in range(2))
    yes(old, fay)
    away(fay, rita, clock)
    yes(waiting, fay)
    assert list(decidable_by(rita)) == [waiting]


def test_a_confirmation_does_not_cover_what_its_approver_then_submits(engine, sam, root):
    @tool(mode="confirm_once")
    def unlock() -> None: ...

    def door(run: Run) -> None:
        run.call(unlock)

    engine.install(unlock)
    first = engine.play(door)
    engine.approve(first, by=root)
    second = submit("door", session_key=first.session.key, requester=sam, proxy=root).turn
    engine.work(second)
    assert second.status == "awaiting_approval"
