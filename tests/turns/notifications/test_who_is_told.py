import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agentops.sdk import Run, playbook
from approvals.models import User
from approvals.people.accounts import set_groups, set_roles
from tests.support.people import UserFactory, reviewer
from tests.turns.notifications.conftest import REFUND
from tests.turns.notifications.servers import links_in
from turns.actions.answer import answer
from turns.actions.approve import approve
from turns.actions.assign import assign
from turns.actions.cancel import cancel
from turns.actions.collaborate import claim, reassign
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.actions.resolve import look_again
from turns.actions.revoke import revoke
from turns.models import Agent, BackgroundJob, Delivery, Notice
from turns.notifications.noticing import take_notice
from turns.notifications.preferences import set_preferences
from turns.notifications.settings import NotificationSettings

REVIEW = "Review needed"


def test_reviewers_hear_of_a_request_and_the_requester_of_its_approval(office, engine):
    turn, request = office.ask()
    to_rita, to_ravi = sorted(office.letters(), key=lambda each: each["To"], reverse=True)
    assert (to_rita.recipients, to_ravi.recipients) == (["rita@example.com"], ["ravi@example.com"])
    assert to_rita["Subject"] == "[AgentOps] Review needed: Refund 40 on order 1042"
    assert links_in(to_rita)[0] == f"http://127.0.0.1:8000/admin/requests/{request.pk}/"

    engine.approve(turn)
    assert office.told() == {"sam": "Approved"}


def test_a_later_stage_is_told_when_it_opens_and_not_before(office, engine, rita, ravi):
    set_groups(rita, ["managers"])
    set_groups(ravi, ["managers"])
    reviewer("fay", "finance"), reviewer("fred", "finance")
    office.give_addresses()
    stages = [{"reviewers": "managers", "quorum": 2}, {"reviewers": "finance"}]
    turn, _ = office.ask(stages=stages)
    assert office.told() == {"rita": REVIEW, "ravi": REVIEW}

    engine.approve(turn, by=ravi)
    assert office.told() == {}
    engine.approve(turn, by=rita)
    assert office.told() == {"fay": REVIEW, "fred": REVIEW}


def test_reminders_escalation_and_expiry_are_told(office, clock, rita, ravi):
    set_groups(rita, ["desk"])
    set_groups(ravi, ["heads"])
    timers = {"remind_after_seconds": 600, "escalate_after_seconds": 900, "expires_seconds": 1100}
    office.ask(reviewers="desk", escalate_to="heads", **timers)
    assert office.told() == {"rita": REVIEW}
    clock.advance(seconds=600)
    office.engine.work()
    assert office.told() == {"rita": "Still waiting for review"}
    clock.advance(seconds=300)
    office.engine.work()
    assert office.told() == dict.fromkeys(["rita", "ravi"], "Escalated for review")
    clock.advance(seconds=200)
    office.engine.work()
    assert office.told() == {"sam": "Expired without a decision"}


def test_a_hand_over_is_told_but_not_to_who_did_it_and_a_claim_is_not(office, rita):
    _, request = office.ask()
    office.letters()
    claim(request.pk, reviewer=rita)
    assert office.told() == {}
    reassign(request.pk, actor=rita, owner="ravi")
    assert office.told() == {"ravi": REVIEW}


def test_the_requester_and_the_owner_learn_why_it_was_rejected(office, rita, olga):
    turn, request = office.ask()
    assign(turn.pk, actor=olga, owner="olga")
    reject(request.pk, reviewer=rita, seen_hash=request.action_hash, reason="Paid already")
    letters = office.letters()
    assert sorted(each["To"] for each in letters) == ["olga@example.com", "sam@example.com"]
    assert all("Decided by rita. Reason: Paid already" in each.get_content() for each in letters)


def test_an_editor_is_not_told_of_their_own_edit(office, rita):
    _, request = office.ask(editor_may_approve=True)
    office.letters()
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=REFUND | {"amount": 4})
    assert office.told() == {"sam": "Edited by a reviewer", "ravi": REVIEW}


def test_a_revocation_and_a_denial_are_told(office, engine, rita):
    _, request = office.ask()
    approve(request.pk, reviewer=rita, seen_hash=request.action_hash)
    revoke(request.pk, actor=rita, reason="Wrong order")
    [letter] = office.letters()
    assert "Approval revoked: Refund 40" in letter.get_content()

    engine.rules({"tool": "refund_order", "effect": "deny"})
    engine.run("refund", **REFUND)
    assert office.told() == {"sam": "Denied by a rule"}


def test_a_review_that_is_decided_before_it_is_sent_is_dropped(office, engine):
    turn, _ = office.ask()
    engine.run_jobs()
    engine.approve(turn)
    assert office.told() == {"sam": "Approved"}
    assert Delivery.objects.filter(status="dropped").count() == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda user: set_roles(user, ["staff"]),
        lambda user: set_preferences(user, {"review": False}),
        lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
        lambda user: User.objects.filter(pk=user.pk).update(email=""),
    ],
    ids=["role", "preference", "inactive", "address"],
)
def test_who_may_hear_is_judged_at_the_time_of_sending(office, engine, ravi, change):
    office.ask()
    engine.run_jobs()
    change(ravi)
    assert office.told() == {"rita": REVIEW}


def test_a_failure_reaches_the_owner_and_only_the_teams_operators(office, engine, sam, olga):
    UserFactory(username="otto", holds=["operator"])
    office.give_addresses()
    set_groups(sam, ["desk"])
    set_groups(olga, ["desk"])
    Agent.objects.update(team=sam.groups.get())
    engine.run("refund", order_id="missing", amount="1")
    assert office.told() == {"sam": "Failed", "olga": "Failed"}


def test_a_request_that_nobody_can_approve_is_told_once_and_then_to_a_newcomer(office, ravi):
    office.ask(reviewers="nobody", remind_after_seconds=60)
    assert office.told() == dict.fromkeys(["sam", "olga"], "Nobody is eligible to approve")
    office.wait(minutes=2)
    assert office.told() == {}

    set_groups(ravi, ["nobody"])
    office.engine.run_jobs()
    assert office.told() == {"ravi": REVIEW}


def test_an_unknown_outcome_is_told_once_with_a_page_that_each_may_open(office, trouble, olga):
    turn, item = trouble.doubt()
    letters = {each["To"]: each for each in office.letters()}
    assert letters.keys() == {"olga@example.com", "sam@example.com"}
    assert letters["olga@example.com"]["Subject"] == "[AgentOps] Outcome unknown: Pay Kim"
    assert links_in(letters["olga@example.com"])[0].endswith(f"/unknown/{item.pk}/")
    assert f"/unknown/{item.pk}/" not in letters["sam@example.com"].get_content()

    cancel(turn.pk, actor=olga)
    look_again(item.pk, actor=olga)
    assert office.told() == {}


def test_a_doubt_that_settles_by_itself_is_told_to_nobody(office, trouble):
    trouble.receipt = "Paid"
    trouble.doubt(has_hook=True)
    assert office.told() == {"sam": "Approved"}


def test_a_question_reaches_the_person_asked_unless_they_have_answered(office, trouble, ravi):
    trouble.question(to="ravi")
    [letter] = office.letters()
    assert (letter["To"], letter["Subject"]) == (
        "ravi@example.com",
        "[AgentOps] Question: How many boxes?",
    )
    _, question = trouble.question(to="ravi")
    answer(question.pk, actor=ravi, value=3)
    assert office.told() == {}


def test_a_notice_vanishes_with_its_events_transaction(office, rita):
    _, request = office.ask()
    office.letters()
    with transaction.atomic():
        approve(request.pk, reviewer=rita, seen_hash=request.action_hash)
        assert Notice.objects.filter(kind="decision").exists()
        transaction.set_rollback(True)
    assert office.told() == {}


def test_other_events_cost_no_query_and_none_does_without_a_channel(office, engine, settings):
    def queries(turn):
        events = list(turn.events.all())
        with CaptureQueriesContext(connection) as made:
            for event in events:
                take_notice(turn, None, event)
        return [each["sql"].split()[0] for each in made if "turns_" in each["sql"]]

    @playbook
    def quiet(run: Run) -> str:
        return str(run.uuid())

    engine.install(quiet)
    assert queries(engine.run("quiet")) == []
    turn, _ = office.ask()
    assert queries(turn) == ["INSERT", "INSERT"]

    settings.NOTIFICATIONS = NotificationSettings()
    BackgroundJob.objects.all().delete()
    assert queries(turn) == []
