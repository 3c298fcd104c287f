"""An auditor reads the record of their teams, and changes nothing but their own account."""

import pytest

from approvals.people.accounts import set_groups, set_roles
from tests.agentops.api.caller import Caller, problem
from tests.agentops.console.pages import visit
from tests.agentops.walk.test_every_route import calls, world
from tests.agentops.walk.walking import Visitor
from tests.support.people import UserFactory
from tools.base.errors import Invalid
from turns.actions.assign import assign

__all__ = ["world"]

pytestmark = pytest.mark.once

OWN_ACCOUNT = {
    *("/api/v1/me/preferences", "/api/v1/me/notifications", "/api/v1/tokens"),
    *("/admin/preferences/", "/admin/notifications/", "/admin/tokens/"),
    *("/admin/password/", "/admin/confirm/"),
    *("/admin/security/factor/", "/admin/security/codes/", "/admin/security/remove/"),
}
TAKE_A_FILE = {"/api/v1/uploads", "/api/v1/batches/new/*"}  # The walk sends none.
THE_RECORD = {
    *("/api/v1/audit", "/api/v1/audit/csv", "/api/v1/audit/keys", "/api/v1/audit/heads"),
    *("/admin/audit/", "/admin/audit/csv/", "/admin/audit/keys/", "/admin/audit/heads/"),
    *("/api/v1/turns/*", "/api/v1/turns/*/bundle", "/api/v1/items/*/why", "/api/v1/approvals/*"),
    *("/admin/turns/*/", "/admin/turns/*/bundle/", "/admin/audit/why/*/", "/admin/requests/*/"),
    *("/api/v1/rules", "/api/v1/rules/*", "/admin/rules/", "/admin/rules/*/"),
}


@pytest.fixture
def audrey(db):
    return UserFactory(username="audrey", holds=["auditor"])


def buttons(page):
    return [each.text for each in page["main"].all("button") if "disabled" not in each.attributes]


def test_an_auditor_reads_the_record_and_every_change_is_refused(world, audrey):
    set_groups(audrey, ["desk"])
    world.people["auditor"] = audrey
    auditor, taken, read = Visitor(world, "auditor"), set(), set()
    for method, route, row in calls():
        if method == "POST":
            refusals = ("403", "404", "405", row.outcomes[method]["anonymous"])
            if auditor.call(method, route, row.record)[0] not in refusals:
                taken.add(route)
        elif route in THE_RECORD and auditor.call(method, route, row.record)[0] == "200":
            read.add(route)
    assert (taken, read) == (OWN_ACCOUNT | TAKE_A_FILE, THE_RECORD)

    rules = visit(audrey, "/admin/rules/")
    proposed = rules.follow("Three people")
    assert "proposal" in proposed
    assert buttons(proposed) == []
    assert "New rule" not in rules.text
    assert "Remove…" not in rules.follow("Two people").text
    assert buttons(visit(audrey, f"/admin/requests/{world.records['request'][0]}/")) == []


def test_the_role_adds_no_say_to_someone_who_has_another(engine, audrey, sam):
    turn = engine.run("refund", order_id="7", amount="40")
    request = engine.request(turn)
    set_roles(audrey, ["auditor", "staff"])
    set_roles(sam, ["auditor", "staff"])
    comments, caller = f"approvals/{request.pk}/comments", Caller(audrey)

    assert caller.get(comments).status_code == 200
    assert problem(caller.post(comments, {"text": "Why?"})) == (403, "forbidden")
    assert caller.post(f"turns/{turn.pk}/cancel", {"reason": "No"}).status_code == 403
    assert Caller(sam).post(comments, {"text": "It is my own."}).status_code == 201


def test_an_auditor_sees_the_trail_and_cannot_be_made_an_owner(engine, audrey, olga):
    turn = engine.run("refund", order_id="7", amount="40")
    found = Caller(audrey).get("audit?limit=200").json()["results"]
    assert {each["chain"] for each in found} == {str(turn.pk), "trail"}
    assert turn.reference in visit(audrey, "/admin/")["for-auditor"].text
    with pytest.raises(Invalid, match="cannot own a turn"):
        assign(turn.pk, actor=olga, owner="audrey")
