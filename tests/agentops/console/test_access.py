import pytest
from django.apps import apps
from django.test import Client
from django.urls import is_valid_path

from agentops.console.routes import ROUTES
from agentops.testing.stack import PASSWORD
from approvals.people.accounts import set_roles
from tests.agentops.console.pages import Page, client_of, request_path, turn_path, visit

pytestmark = pytest.mark.django_db


def log_in(username, password=PASSWORD, at="/admin/"):
    return visit(None, at).press("Log in", username=username, password=password)


def test_logging_in_leads_to_the_page_that_was_asked_for(rita):
    assert log_in("rita", at="/admin/inbox/").path == "/admin/inbox/"


def test_logging_in_never_leads_to_another_site(rita):
    assert log_in("rita", at="/admin/login/?next=//elsewhere.invalid/").path == "/admin/"


@pytest.mark.parametrize("username", ["rita", "nobody", "ri\x00ta", "r" * 500])
def test_a_wrong_login_lets_nobody_in(rita, username):
    page = log_in(username, "wrong")
    assert (page.status, page.path) == (200, "/admin/login/")


def test_an_account_without_a_role_is_told_so(rita):
    set_roles(rita, [])
    assert "no role yet" in log_in("rita").text


def test_five_wrong_passwords_lock_that_account_out(rita, sam):
    for _ in range(5):
        log_in("rita", "wrong")
    page = log_in("rita")
    assert page.status == 429
    assert "Wait 5 minutes" in page.text
    assert log_in("sam").path == "/admin/"


def test_logging_out_ends_the_session(sam):
    page = visit(sam, "/admin/").press("Log out")
    assert page.path == "/admin/login/"
    assert page.client.get("/admin/").status_code == 302


def test_changing_ones_password_takes_the_old_one(sam):
    new = {"new_password1": "a quite new phrase", "new_password2": "a quite new phrase"}
    page = visit(sam, "/admin/password/").press("Change password", new, old_password="wrong")
    assert page.status == 400
    assert page.press("Change password", new, old_password=PASSWORD).path == "/admin/"
    assert log_in("sam", "a quite new phrase").path == "/admin/"


def test_the_navigation_offers_what_the_roles_allow(refund, sam, rita, olga, ada):
    assert [visit(user, "/admin/")["navigation"].text for user in (sam, rita, olga, ada)] == [
        "Home My requests Batches Agents Memory",
        "Home Inbox 1 Agents Tools Memory",
        "Home Batches Agents Tools Memory Roles and skills Evaluations Audit "
        "Operate Dashboard Turns Outcome unknown Failures Pauses and outages "
        "Workers Jobs Webhooks Schedules Callbacks Workspaces",
        "Home Agents Tools Memory Roles and skills Evaluations Audit "
        "Set up Rules People Webhooks Deliveries Retention",
    ]


def test_no_record_has_an_add_change_or_delete_page(refund):
    for model in [*apps.all_models["turns"].values(), *apps.all_models["approvals"].values()]:
        key = model.objects.values_list("pk", flat=True).first()
        for page in ("", "add/", f"{key}/change/", f"{key}/delete/"):
            assert not is_valid_path(
                f"/admin/{model._meta.app_label}/{model._meta.model_name}/{page}"
            )


def test_opening_an_actions_address_changes_nothing(refund, asked, root):
    paths = [request_path(asked, verb) for verb in ("approve", "reject", "recheck")]
    for path in [*paths, turn_path(refund, "cancel")]:
        assert client_of(root).get(path, {"~hash": asked.action_hash}).status_code == 302
    assert refund.events.last().type == "turn_paused"


def test_only_a_superuser_changes_a_superuser(ada, root):
    assert client_of(ada).get(f"/admin/people/{root.pk}/").status_code == 403


def test_every_page_keeps_to_the_content_security_policy(refund, asked, root):
    downloads = ("audit_csv", "audit_heads", "audit_keys", "work_cards_csv")
    lists = [f"/admin/{at}" for at, _, name in ROUTES if "<" not in at and name not in downloads]
    records = [turn_path(refund), request_path(asked), request_path(asked, "edit")]
    others = ["/admin/new/refund/", "/admin/agents/support/", "/nowhere"]
    pages = [visit(root, path) for path in [*lists, *records, *others]]
    for page in [*pages, visit(None, "/admin/")]:
        policy = page.response["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert all(script.get("src").startswith("/static/") for script in page.root.all("script"))
        assert not list(page.root.all("style"))
        names = {name for element in page.root.all() for name in element.attributes}
        assert not [name for name in names if name == "style" or name.startswith("on")]


def test_a_form_without_its_csrf_token_is_refused(asked, rita):
    client = Client(enforce_csrf_checks=True)
    client.cookies = client_of(rita).cookies
    response = client.post(request_path(asked, "approve"), {"~hash": asked.action_hash})
    assert response.status_code == 403
    assert "nothing was changed" in Page(client, response).text
    assert not asked.decisions.exists()


def test_an_unknown_host_is_told_which_setting_admits_it(client):
    page = Page(client, client.get("/admin/", headers={"host": "elsewhere.invalid"}))
    assert page.status == 400
    assert "allowed_hosts" in page.text


def test_a_body_over_the_limit_is_told_the_limit(engine, sam):
    page = visit(sam, "/admin/new/support/").press("Submit", message="x" * 3_000_000)
    assert page.status == 400
    assert "limits.request_bytes" in page.text


def test_a_crash_shows_a_page_and_no_traceback(sam, monkeypatch):
    monkeypatch.setattr("agentops.console.agents.views.offers", lambda user: 1 / 0)
    client = client_of(sam)
    client.raise_request_exception = False
    page = Page(client, client.get("/admin/agents/"))
    assert page.status == 500
    assert "went wrong on our side" in page.text
    assert "ZeroDivision" not in page.html
