"""The webhooks in the console and the API, and their payloads before a reviewer."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from approvals.models import User
from approvals.people.accounts import set_groups
from tests.agentops.api.caller import Caller, problem
from tests.agentops.console.pages import client_of, post, request_path, visit
from tests.turns.triggers.webhooks.sender import (
    GITHUB,
    HELPDESK,
    REFUND,
    deliver,
    from_github,
)
from turns.actions.provenance import provenance, provenance_of_many
from turns.models import Agent, AgentTurn

HOOKS, LOG = "/admin/webhooks/", "/admin/webhooks/log/"


def test_a_payload_is_never_shown_as_what_a_person_wrote(configure, engine, rita):
    configure(HELPDESK + 'requester = "sam"\nmessage = "Urgent: <b>{order_id}</b>"')
    turn = AgentTurn.objects.get(pk=deliver().json()["turn"])
    engine.work(turn)
    request = engine.request(turn)
    page = visit(rita, request_path(request))
    assert "Asked for by the webhook helpdesk" in page["heading"].text
    assert "What the webhook helpdesk sent Untrusted" in page["payload"].text
    assert "Urgent: <b>1042</b>" in page["payload"].text
    assert "order_id also in what the webhook helpdesk sent" in page["provenance"].text
    assert "sam wrote" not in page.text
    [listed] = provenance_of_many([request])[request.pk].traces
    assert (listed.place, listed.webhook, listed.excerpt) == ("order_id", "helpdesk", None)

    engine.approve(turn)
    own = engine.run("refund", session=turn.session.key, **REFUND)
    assert provenance(engine.request(own), rita).traces == []  # Now he did write it.
    assert "payload" not in visit(rita, request_path(engine.request(own)))


def test_the_log_tells_what_became_of_each_delivery(configure, olga, ada):
    assert "No webhook is set up" in visit(olga, HOOKS).text
    configure(HELPDESK + GITHUB.replace("HOOK_SECRET", "UNSET"))
    assert "Nothing has arrived yet" in visit(olga, LOG).text
    assert "No delivery matches" in visit(olga, HOOKS).follow("Deliveries to code").text
    turn = AgentTurn.objects.get(pk=deliver(id="<i>a</i>").json()["turn"])
    deliver(id="<i>a</i>")
    deliver({"order_id": "1042"})
    from_github({})

    hooks = visit(olga, HOOKS)
    assert "Ready http://testserver/hooks/helpdesk" in hooks["hook-helpdesk"].text
    assert "Set UNSET, and restart." in hooks["hook-code"].text
    log = visit(olga, LOG)
    assert "Refused No usable secret" in log.rows[0]
    assert "Invalid or missing: amount" in log.rows[1]
    assert f"<i>a</i> Started a turn {turn.reference}" in log.rows[3]
    assert log.follow(turn.reference).path == f"/admin/turns/{turn.pk}/"
    assert turn.reference not in visit(ada, LOG).text

    api = Caller(olga)
    narrowed = {"outcome": ("refused", 2), "cause": ("no_secret", 1), "webhook": ("helpdesk", 3)}
    for name, (value, count) in (narrowed | {"delivery_id": ("<i>a</i>", 2)}).items():
        assert len(visit(olga, LOG, {name: value}).rows) == count
        assert len(api.ids(f"webhooks/deliveries?{name}={value}")) == count
    assert visit(olga, LOG, {"outcome": "nope"}).rows == []
    assert problem(api.get("webhooks/deliveries?outcome=nope")) == (400, "invalid")
    for caller, shown in ((api, str(turn.pk)), (Caller(ada), None)):
        [line] = caller.get("webhooks/deliveries?outcome=started").json()["results"]
        assert (line["turn"], line["cause"], line["count"]) == (shown, None, 1)
    listed = [
        (each["endpoint_url"], each["status"]) for each in api.get("webhooks").json()["results"]
    ]
    assert listed == [("/hooks/code", "no_secret"), ("/hooks/helpdesk", "ready")]


def test_a_teams_webhooks_are_its_own(configure, sam, rita, olga, ada):
    configure(HELPDESK)
    set_groups(ada, ["finance"])
    Agent.objects.filter(name="refund").update(team=ada.groups.get())
    assert deliver().status_code == 202
    deliver(secrets=[b"wrong"])
    for page, route, count in ((HOOKS, "webhooks", 1), (LOG, "webhooks/deliveries", 2)):
        for user in (sam, rita):
            assert (visit(user, page).status, Caller(user).get(route).status_code) == (403, 403)
        assert "helpdesk" not in visit(olga, page).html
        assert Caller(olga).get(route).json()["results"] == []
        assert len(Caller(ada).get(route).json()["results"]) == count


def test_an_admin_turns_a_hook_off_and_cannot_make_a_person_of_it(configure, ada):
    configure(HELPDESK)
    deliver()
    assert any("Program" in row and "helpdesk" in row for row in visit(ada, "/admin/people/").rows)
    page = visit(ada, HOOKS).follow("Turn on or off")
    page.press("Save", is_active=None)
    assert deliver().status_code == 503
    assert "Turned off" in visit(ada, HOOKS)["hook-helpdesk"].text
    post(ada, page.path, {"is_active": "on", "roles": "reviewer", "new_password": "long enough 1"})
    account = User.objects.get(username="webhook:helpdesk")
    assert (account.roles, account.has_usable_password()) == ({"staff"}, False)
    assert deliver().status_code == 202


def test_the_lists_make_as_many_queries_however_long_they_are(configure, olga):
    browser, api = client_of(olga), Caller(olga)

    def queries(hooks):
        names = [f"hook{number}" for number in range(hooks)]
        configure("".join(HELPDESK.replace("helpdesk", name) for name in names))
        for name in names:
            deliver(hook=name)
        with CaptureQueriesContext(connection) as made:
            answers = [*map(browser.get, (HOOKS, LOG)), api.get("webhooks")]
            answers.append(api.get("webhooks/deliveries"))
        assert {each.status_code for each in answers} == {200}
        return len(made)

    queries(1)  # The first use of a token or a login writes.
    assert queries(2) == queries(20)
