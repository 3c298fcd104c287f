from datetime import timedelta

from django.test import override_settings

from agentops.testing import call
from approvals.models import User
from approvals.people.absences import plan_absence
from approvals.people.accounts import set_groups
from approvals.people.locality import choose_locality
from approvals.people.tokens import PERSONAL_SCOPES, issue_token
from tests.agentops.console.pages import visit
from tests.support.people import UserFactory, reviewer
from tools.base import clock
from turns.actions.edit import edit
from turns.actions.pause import pause, resume
from turns.actions.rules import save_rule
from turns.models import Delivery
from turns.notifications.settings import NotificationSettings

LONG_GROUP = "Accounts receivable and collections, Northern and Central Europe, second line"
LARGE = {
    "name": "Large refunds",
    "effect": "require",
    "tool": "refund_order",
    "when": [
        {"argument": "amount", "op": ">", "value": 100},
        {"total": "amount", "op": "<", "value": 5000, "per": "order_id"},
    ],
    "reviewers": "finance",
    "expires_seconds": 14400,
}
TYPED = {"name": "No huge refunds", "effect": "deny", "tool": "refund_order"}
TYPED |= {"when.0.name": "amount", "when.0.op": ">", "when.0.value": "30"}


def pages(engine, cast):
    yield "login", visit(None, "/admin/login/").press("Log in", username="sam", password="wrong")
    yield "refused", visit(cast.sam, "/admin/people/")
    yield "rules-none", visit(cast.ada, "/admin/rules/")
    yield from _people(cast)
    yield from _own_account(cast)
    yield from _rules_and_audit(engine, cast)
    yield from _notifications(cast)


def _people(cast):
    fay = reviewer("fay", "finance")
    User.objects.filter(pk=fay.pk).update(first_name="فاطمة", last_name="الزهراء")
    names = {"first_name": "Maximiliane Wilhelmina", "last_name": "von Hohenzollern-Sigmaringen"}
    long = UserFactory(username="m.w.von.hohenzollern@example.com", holds=["staff"], **names)
    UserFactory(username="gone", is_active=False, holds=["staff"])
    set_groups(long, [LONG_GROUP, "finance"], actor=cast.ada)
    set_groups(cast.ravi, ["finance"], actor=cast.ada)
    choose_locality(cast.rita, time_zone="America/Argentina/Buenos_Aires", number_format=".,")
    choose_locality(cast.olga, time_zone="Europe/Oslo")
    plan_absence(fay, actor=cast.ada, stand_in="rita", ends_at=clock.after(86400))
    later = {"starts_at": clock.after(9 * 86400), "ends_at": clock.after(20 * 86400)}
    plan_absence(cast.rita, actor=cast.rita, stand_in="ravi", **later)
    yield "people", visit(cast.ada, "/admin/people/")
    yield "person", visit(cast.ada, f"/admin/people/{long.pk}/").press("Save", email="nobody")
    yield "groups", visit(cast.ada, "/admin/people/").follow("Groups")
    yield "absences", visit(cast.rita, "/admin/absences/")


def _own_account(cast):
    issue_token(cast.rita, name="Nightly export to the warehouse " * 3, scopes=PERSONAL_SCOPES)
    issue_token(cast.rita, name="מערכת התמיכה", expires_at=clock.now() + timedelta(days=30))
    yield "tokens", visit(cast.rita, "/admin/tokens/").press("Make a token", name="Helpdesk sync")
    yield "preferences", visit(cast.rita, "/admin/preferences/")
    yield "security", (security := visit(cast.rita, "/admin/security/"))
    yield "enrol", security.follow("Set it up")


def _rules_and_audit(engine, cast):
    version = save_rule(LARGE, actor=cast.ada)
    cast.model.script(call("refund_order", {"order_id": "7", "amount": "400"}), "Done")
    turn = engine.run("support", "Refund order 7, please. It arrived in pieces.")
    request, less = engine.request(turn), {"order_id": "7", "amount": "140"}
    edit(request.pk, reviewer=cast.ravi, seen_hash=request.action_hash, arguments=less)
    engine.approve(turn)
    strict = {**LARGE, "name": "Three from " + LONG_GROUP, "reviewers": LONG_GROUP, "quorum": 3}
    save_rule(strict | {"agent": "refund"}, actor=cast.ada)
    abe = UserFactory(username="abe", holds=["admin", "operator"])
    save_rule({**LARGE, "when": [{"argument": "amount", "op": ">", "value": 500}]}, actor=abe)
    yield "rules", visit(cast.ada, "/admin/rules/")
    yield "rule", visit(cast.ada, f"/admin/rules/{version.rule_id}/")
    form = visit(cast.ada, "/admin/rules/new/")
    yield "rule-form", form.press("Preview", {**TYPED, "effect": "require", "tool": "refund_ordr"})
    yield "rule-preview", form.press("Preview", TYPED)
    yield "why", visit(cast.olga, f"/admin/audit/why/{turn.items.get(tool='refund_order').pk}/")
    paused = pause("tool", "refund_order", actor=cast.olga, reason="The bank is down until noon.")
    choose_locality(abe, time_zone="America/Los_Angeles")
    yield "audit", visit(abe, "/admin/audit/")
    resume(paused.pk, actor=cast.olga)


def _notifications(cast):
    ended = {"due_at": None, "ended_at": clock.now(), "attempts": 1}
    mail = {"channel": "mail", "recipient": cast.rita}
    Delivery.objects.create(about="3 reviews, 1 reminder", status="sent", **mail, **ended)
    Delivery.objects.create(about="1 review", status="dropped", **mail, **ended)
    refused = "The mail server answered: 550 5.1.1 <rita@example.com>: Recipient address rejected"
    Delivery.objects.create(about="1 decision", status="failed", error=refused, **mail, **ended)
    down = {"error": "The server did not answer within 10 seconds.", "due_at": clock.after(300)}
    Delivery.objects.create(channel="ops", about="2 failures", attempts=3, **down)
    yield "notifications", visit(cast.rita, "/admin/notifications/")
    server = {"host": "127.0.0.1", "sender": "agents@example.com"}
    slack = {"type": "slack", "url_env": "HOOK_URL", "teams": ["finance", "finanse"]}
    with override_settings(
        NOTIFICATIONS=NotificationSettings(mail=server, channels={"ops": slack})
    ):
        page = visit(cast.ada, "/admin/deliveries/")
    yield "deliveries", page
