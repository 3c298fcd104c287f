import uuid
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from approvals.models import TrailEntry, User
from approvals.people.accounts import set_roles
from tests.agentops.api.caller import Caller, faulty_fields, problem
from tests.agentops.console.pages import client_of, post, visit
from tests.turns.notifications.servers import links_in
from turns.models import Delivery, DeliveryStatus
from turns.notifications.preferences import preferences_of

PREFERENCES, LOG = "/admin/notifications/", "/admin/deliveries/"


def failed(recipient):
    delivery = Delivery(channel="mail", recipient=recipient, about=f"{recipient.pk} reviews")
    delivery.move_to(DeliveryStatus.FAILED, "<b>Refused</b>")
    delivery.save()
    return delivery


def every_row():
    models = [each for each in apps.get_models() if each._meta.app_label in ("turns", "approvals")]
    return {model: list(model.objects.order_by("pk").values()) for model in models}


def test_a_scanner_that_opens_every_link_changes_nothing(office, engine, trouble, outside):
    turn, _ = office.ask()
    trouble.doubt()
    trouble.question(to="ravi")
    trouble.failures(1)
    letters = office.letters()
    readers = {each.email: client_of(each) for each in User.objects.all()}
    stranger, before, pages = client_of(None), every_row(), set()

    for letter in letters:
        for link in map(urlsplit, links_in(letter)):
            assert (link.query, link.fragment) == ("", "")
            pages.add(link.path.split("/")[2])
            for method in ("head", "get"):
                assert getattr(readers[letter["To"]], method)(link.path).status_code == 200
                turned_away = getattr(stranger, method)(link.path, follow=True)
                assert "login" in turned_away.request["PATH_INFO"]

    assert pages == {"requests", "turns", "unknown", "questions", "notifications"}
    assert every_row() == before
    engine.work(turn)
    assert (turn.status, outside.refunds) == ("awaiting_approval", [])


def test_a_person_turns_a_kind_off_in_the_console(office, rita):
    page = visit(rita, PREFERENCES)
    assert "obstacles" not in page
    page = page.press("Save", kinds=["decision", "no such kind"])
    assert page.fields("Save")["kinds"] == ["decision"]
    assert TrailEntry.objects.filter(type="notifications_changed", actor=rita).count() == 1
    office.ask()
    assert office.told().keys() == {"ravi"}


def test_the_page_and_the_api_say_why_no_mail_can_come(engine, sam):
    text = visit(sam, PREFERENCES)["obstacles"].text
    assert "No mail server is set" in text
    assert "no email address" in text
    assert len(Caller(sam).get("me/notifications").json()["obstacles"]) == 2


def test_the_api_changes_only_the_kinds_that_it_is_given(engine, sam):
    caller = Caller(sam)
    caller.post("me/notifications", {"review": False, "failure": False})
    kinds = caller.post("me/notifications", {"review": True}).json()["kinds"]
    assert [kind for kind, is_on in kinds.items() if not is_on] == ["failure"]
    assert faulty_fields(caller.post("me/notifications", {"reviews": False})) == ["reviews"]
    assert faulty_fields(caller.post("me/notifications", {"review": "no"})) == ["review"]
    assert preferences_of(sam) == kinds


def test_each_sees_their_own_deliveries_and_an_admin_all(engine, sam, rita, ada):
    own, _ = failed(sam), failed(rita)
    assert Caller(sam).ids("deliveries") == [str(own.pk)]
    assert len(Caller(ada).ids("deliveries?status=failed&channel=mail")) == 2
    [row] = visit(sam, PREFERENCES).rows
    assert own.about in row
    assert "<b>Refused</b>" in row
    assert (len(visit(ada, LOG).rows), visit(ada, LOG, {"status": "sent"}).rows) == (2, [])


def test_only_an_admin_sees_channels_tests_and_retries(office, olga):
    delivery, caller = failed(olga), Caller(olga)
    assert visit(olga, LOG).status == 403
    assert post(olga, f"{LOG}{delivery.pk}/retry/").status == 403
    assert post(olga, f"{LOG}channels/mail/test/").status == 403
    assert caller.get("channels").status_code == 403
    assert caller.post(f"deliveries/{delivery.pk}/retry").status_code == 403
    assert caller.post("channels/mail/test").status_code == 403
    assert Delivery.objects.get().status == "failed"


def test_an_admin_tests_a_channel_sees_it_fail_and_retries(office, engine, hooks, ada):
    office.share("slack", teams=["fnance"])
    hooks.answers = [404]
    page = visit(ada, LOG)
    assert "There is no team named fnance" in page["channel-ops"].text
    page.press("Send a test to ops").press("Send a test to ops")
    engine.run_jobs()
    page = visit(ada, LOG)
    [row] = page.rows
    assert "status 404" in row
    assert hooks.url not in page.html + Caller(ada).get("channels").content.decode()

    page.press("Retry")
    engine.run_jobs()
    assert "This channel works" in hooks.posts[-1].body.decode()
    assert "Only a delivery that failed" in page.press("Retry").text
    assert Delivery.objects.get().status == "sent"


def test_an_admin_tests_mail_through_the_api(office, ada):
    caller = Caller(ada)
    assert caller.post("channels/mail/test").status_code == 202
    assert office.told() == {"ada": "Test message"}
    assert problem(caller.post("channels/none/test")) == (404, "not_found")
    assert problem(caller.post(f"deliveries/{uuid.uuid4()}/retry")) == (404, "not_found")
    assert caller.post(f"deliveries/{failed(ada).pk}/retry").json()["status"] == "queued"
    User.objects.update(email="")
    assert problem(caller.post("channels/mail/test")) == (409, "no_email_address")


def test_someone_with_no_role_left_gets_no_mail(office, engine, sam):
    turn, _ = office.ask()
    engine.approve(turn)
    set_roles(sam, [])
    assert office.told() == {}


@pytest.mark.parametrize("path", [PREFERENCES, LOG, "/api/v1/deliveries"])
def test_a_longer_list_takes_no_more_queries(engine, ada, path):
    client = Caller(ada).client if "api" in path else client_of(ada)

    def queries(more):
        for _ in range(more):
            failed(ada)
        with CaptureQueriesContext(connection) as made:
            assert client.get(path).status_code == 200
        return len(made)

    queries(0)
    assert queries(1) == queries(5)
