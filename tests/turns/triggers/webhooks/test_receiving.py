"""Signatures, refusals and repeats."""

import hashlib
from urllib.parse import urlencode

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from approvals.models import User
from approvals.people.accounts import change_user, set_groups
from tests.agentops.api.caller import problem
from tests.support.verifying import faults_in_turn
from tests.turns.test_races import elsewhere
from tests.turns.triggers.webhooks.sender import (
    GITHUB,
    HELPDESK,
    REFUND,
    SECRET,
    SUPPORT,
    answer,
    deliver,
    encoded,
    from_github,
    post,
    signed,
    spelt,
)
from tools.base.limits import Limits
from turns.actions.cancel import cancel
from turns.engine.labels import labels_in
from turns.models import Agent, AgentTurn, Artifact, ArtifactRole, SessionContext
from turns.models.webhook import MOST_COUNTED, WebhookDelivery, WebhookReceipt
from turns.retention.erasing import erase_session
from turns.retention.planning import Sweeper

ISSUE = {"action": "opened", "issue": {"title": "1 + 1 = 2 & 50% é"}}


def logged(*fields):
    return list(WebhookDelivery.objects.order_by("created_at").values_list(*fields))


def test_a_delivery_is_an_untrusted_turn_that_a_reviewer_decides(configure, engine, outside):
    configure(HELPDESK)
    first, again, other = deliver(id="a"), deliver(id="a"), deliver(id="b")
    assert [answer(each) for each in (first, again, other)] == [
        (202, "started", None),
        (200, "repeated", None),
        (202, "started", None),
    ]
    assert first.json()["turn"] == again.json()["turn"] != other.json()["turn"]
    turn = AgentTurn.objects.get(pk=first.json()["turn"])
    assert (turn.input, turn.requester.username) == (REFUND, "webhook:helpdesk")
    assert (labels_in(turn.session_id), SessionContext.objects.count()) == ({"untrusted"}, 2)
    engine.work(turn)
    engine.approve(turn)
    assert (turn.status, len(outside.refunds)) == ("completed", 1)


def test_the_same_webhook_twice_at_once_is_one_turn(transactional_db, configure):
    configure(HELPDESK + GITHUB)
    for send in (lambda: deliver(id="a"), lambda: deliver(id="b"), lambda: from_github(ISSUE)):
        answers = elsewhere(*[send] * 4)
        assert sorted(each.status_code for each in answers) == [200, 200, 200, 202]
        assert len({each.json()["turn"] for each in answers}) == 1
    assert (AgentTurn.objects.count(), SessionContext.objects.count()) == (3, 3)
    assert sorted(logged("outcome", "count")) == [("repeated", 3)] * 3 + [("started", 1)] * 3


def test_first_deliveries_to_one_session_at_once_share_it(transactional_db, configure):
    configure(HELPDESK + 'session = "{order_id}"')
    deliver(REFUND | {"order_id": "1"})
    assert {each.status_code for each in elsewhere(*[deliver] * 4)} == {202}
    assert sorted(SessionContext.objects.values_list("last_position", flat=True)) == [1, 4]


def test_a_repeat_is_known_for_good(transactional_db, configure, engine, clock, olga, ada):
    configure(HELPDESK + 'session = "{order_id}"')
    turn = AgentTurn.objects.get(pk=deliver(id="kim@example.com").json()["turn"])

    def is_known():
        again = deliver(id="kim@example.com")
        return (again.status_code, again.json()["turn"]) == (200, str(turn.pk))

    configure(SUPPORT + 'message = "{absent}"\nrequester = "nobody"')
    assert is_known()
    cancel(turn.pk, actor=olga, reason="Enough")
    erase_session(turn.session_id, actor=ada, reason="Asked")
    assert is_known()
    assert logged("delivery_id", "count") == [("", 1), ("", 2)]
    assert WebhookReceipt.objects.get().session_digest == ""
    assert list(faults_in_turn(AgentTurn.objects.get())) == []
    engine.run_jobs()

    clock.advance(days=29)
    deliver(secrets=[b"wrong"])
    clock.advance(days=2)
    Sweeper().sweep_if_due()
    engine.run_jobs()
    assert logged("cause") == [("bad_signature",)]
    assert is_known()
    assert AgentTurn.objects.count() == 1


def test_a_stranger_gets_one_answer_and_leaves_a_bounded_trace(configure):
    configure(HELPDESK)
    body, good = encoded(REFUND), signed(encoded(REFUND), "a")
    deliver(id="taken")
    change_user(User.objects.get(username="webhook:helpdesk"), is_active=False)
    refused = [
        deliver(id="taken", secrets=[b"wrong"]),
        deliver(b"not JSON", secrets=[b"wrong"]),
        deliver(age=400),
        deliver(age=-400),
        post("helpdesk", body + b" ", good),
        post("helpdesk", body, good | {"webhook-id": "b"}),
        post("helpdesk", body, {}),
        *(post("helpdesk", body, good | {"webhook-timestamp": at}) for at in ("nan", "1e99", "x")),
        *(post("helpdesk", body, good | {"webhook-signature": s}) for s in ("v1", "v1,é", ",, ")),
    ]
    assert {problem(each) for each in refused} == {(401, "bad_signature")}
    assert len({each.content for each in refused}) == 1
    for name in ("other", "helpdesk/", "%00"):
        assert problem(deliver(hook=name)) == (404, "unknown_webhook")
    assert problem(Client().get("/hooks/helpdesk")) == (405, "method_not_allowed")
    assert logged("cause", "count", "delivery_id") == [
        ("", 1, "taken"),
        ("bad_signature", 11, ""),
        ("bad_timestamp", 2, ""),
    ]
    assert (AgentTurn.objects.count(), WebhookReceipt.objects.count()) == (1, 1)

    WebhookDelivery.objects.update(count=MOST_COUNTED)
    with CaptureQueriesContext(connection) as queries:
        deliver(secrets=[b"wrong"])
    assert [each["sql"].split()[0] for each in queries] == ["SELECT"] * 2


def test_a_secret_rotates_without_a_refusal(configure, home):
    files = 'secret_file = "new"\nprevious_secret_file = "old"'
    configure(HELPDESK.replace('secret_env = "HOOK_SECRET"', files))
    (home / "new").write_text(spelt(b"new" * 8).rstrip("=") + "\n")
    (home / "old").write_text(spelt())
    for secrets in ([SECRET], [b"new" * 8], [b"wrong", b"new" * 8]):
        assert deliver(secrets=secrets).status_code == 202
    (home / "old").unlink()
    assert [deliver(secrets=[each]).status_code for each in (SECRET, b"new" * 8)] == [401, 202]


def test_a_bad_payload_starts_nothing_and_can_be_sent_again(configure, settings):
    configure(HELPDESK)
    settings.LIMITS = Limits(request_bytes=5000, arguments_bytes=1000)
    unreadable = [b"", b"{", b"[]", b'{"a": NaN}', b'{"a": 1, "a": 2}', b'"\xff"', b"[" * 3000]
    for body in [*unreadable, b'{"order_id": "\\ud800"}']:
        assert problem(deliver(body, "a")) == (400, "invalid_json"), body
    wrong = deliver({"order_id": "7", "amount": "lots", "kim@example.com": 1}, "a")
    assert problem(wrong) == (400, "invalid_input")
    assert {each["field"] for each in wrong.json()["errors"]} == {"amount", "kim@example.com"}
    assert problem(deliver(REFUND | {"order_id": "\0"}, "a")) == (400, "invalid_input")
    assert problem(deliver(REFUND | {"order_id": "7" * 2000}, "a")) == (413, "too_large")
    assert problem(deliver(b" " * 5001)) == (413, "request_too_large")
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 5000
    assert problem(deliver(b" " * 5001)) == (413, "request_too_large")
    assert not any(each.objects.exists() for each in (AgentTurn, SessionContext, WebhookReceipt))
    assert ("invalid_input", ["amount"]) in logged("cause", "faulty_fields")
    assert "kim" not in str(logged())
    assert [deliver(id=id).status_code for id in ("a", "x" * 300, "x" * 301)] == [202] * 3


def test_a_hook_that_cannot_work_says_so_only_in_the_log(configure, engine, monkeypatch, sue):
    def cause():
        WebhookDelivery.objects.all().delete()
        response = deliver(id="a")
        assert problem(response) == (503, "webhook_unavailable")
        assert not any(word in response.text for word in ("HOOK_SECRET", "sue", "desk"))
        return WebhookDelivery.objects.get().cause

    engine.publish_agent("desk", tools=[], team="help")
    Agent.objects.filter(name="desk").update(source="")
    desk = HELPDESK.replace("refund", "desk")
    for requester in ("sue", "rita", "nobody"):  # Not in the team, not staff, not there.
        configure(desk + f'requester = "{requester}"')
        assert cause() == "turned_off"
    configure(desk + 'requester = "sue"')
    set_groups(sue, ["help"])
    for secret in ("", "whsec_", "correct horse!"):
        monkeypatch.setenv("HOOK_SECRET", secret)
        assert cause() == "no_secret"
    monkeypatch.setenv("HOOK_SECRET", spelt())
    account = User.objects.get(username="webhook:helpdesk")
    change_user(account, is_active=False)
    assert cause() == "turned_off"
    change_user(account, is_active=True)
    version = Agent.objects.get(name="desk").current_version
    Agent.objects.filter(name="desk").update(current_version=None)
    assert cause() == "no_agent"
    assert not AgentTurn.objects.exists()
    Agent.objects.filter(name="desk").update(current_version=version)
    assert deliver(id="a").status_code == 202


def test_githubs_own_example_verifies(configure, monkeypatch):
    configure(GITHUB)
    monkeypatch.setenv("HOOK_SECRET", "It's a Secret to Everybody")
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    sent = post("code", b"Hello, World!", {"X-Hub-Signature-256": f"sha256={digest}"})
    assert problem(sent) == (400, "invalid_json")
    for wrong in (digest, f"sha256={digest[:-1]}0", "sha256=é", ""):
        assert post("code", b"Hello, World!", {"X-Hub-Signature-256": wrong}).status_code == 401


def test_a_github_payload_is_taken_once_whatever_its_headers_say(configure, monkeypatch):
    configure(GITHUB + 'events = ["issues.opened", "push"]\nprevious_secret_env = "OLD"')
    form = urlencode({"payload": encoded(ISSUE)}).encode()
    first = from_github(form, "a", content_type="application/x-www-form-urlencoded")
    assert (first.status_code, AgentTurn.objects.get().input) == (202, ISSUE)
    monkeypatch.setenv("OLD", "older")
    replays = [from_github(form), from_github(ISSUE), from_github(ISSUE, secret="older")]
    replays += [from_github(ISSUE, event="push"), from_github({"other": 1}, "a")]
    replays += [from_github({"other": 1}, event="push")]
    assert {answer(each) for each in replays} == {(200, "repeated", None)}

    assert answer(from_github({"zen": "Hi"}, event="ping")) == (200, "ignored", "ping")
    closed = ISSUE | {"action": "closed"}
    assert answer(from_github(closed)) == (200, "ignored", "other_event")
    for _ in range(2):
        assert answer(from_github(closed, event="push")) == (200, "repeated", None)
    assert AgentTurn.objects.count() == 1
    assert logged("outcome", "event", "count") == [
        ("started", "issues.opened", 1),
        ("repeated", "", 5),
        ("repeated", "", 1),
        ("ignored", "ping", 1),
        ("ignored", "issues.closed", 1),
        ("repeated", "", 2),
    ]
    assert from_github({"ref": "main"}, event="push").status_code == 202


def test_a_payload_cannot_fetch_a_file_from_another_conversation(configure, engine):
    configure(SUPPORT + 'session = "{ticket}"')
    kims = AgentTurn.objects.get(pk=deliver({"ticket": "kim"}).json()["turn"])
    content = b"Kim's statement"
    named = {"name": "a.txt", "media_type": "text/plain", "size": len(content)}
    named["sha256"] = hashlib.sha256(content).hexdigest()
    made = Artifact.objects.create(turn=kims, role=ArtifactRole.FILE, content=content, **named)
    sent = deliver({"ticket": "eve", "attachments": [made.file.model_dump()]})
    assert (Artifact.objects.count(), problem(sent)) == (1, (400, "invalid_input"))
