import pytest

from approvals.models import User
from approvals.people.tokens import find_token, issue_token
from tests.agentops.console.pages import client_of, post, visit

NEW = {"username": "nina", "password": "a long new phrase", "roles": ["staff", "reviewer"]}


def person_path(user):
    return f"/admin/people/{user.pk}/"


def test_an_admin_adds_a_person_with_roles(ada):
    page = visit(ada, "/admin/people/").follow("Add a person").press("Save", NEW)
    assert "nina Reviewer Staff Never logged in" in page.rows
    assert User.objects.get(username="nina").check_password(NEW["password"])


@pytest.mark.parametrize(
    ("field", "value"),
    [("username", "ada"), ("username", "a b"), ("password", "1234"), ("roles", ["king"])],
)
def test_a_fault_is_shown_at_its_field_and_adds_nobody(ada, field, value):
    page = visit(ada, "/admin/people/add/").press("Save", {**NEW, field: value})
    assert page.status == 400
    assert page[f"id_{field}_error"].text
    assert User.objects.count() == 1


def test_a_change_of_roles_holds_from_the_next_page(ada, rita):
    session = client_of(rita)
    visit(ada, person_path(rita)).press("Save", roles=["operator"])
    assert session.get("/admin/inbox/").status_code == 403
    assert session.get("/admin/jobs/").status_code == 200


def test_an_account_that_is_turned_off_is_shut_out(ada, rita):
    session = client_of(rita)
    visit(ada, person_path(rita)).press("Save", is_active=None)
    assert session.get("/admin/").status_code == 302


def test_an_admin_can_set_a_new_password_but_not_a_weak_one(ada, rita):
    form = visit(ada, person_path(rita))
    assert form.press("Save", new_password="1234").status == 400
    form.press("Save", new_password="another long phrase")
    assert User.objects.get(pk=rita.pk).check_password("another long phrase")


@pytest.mark.parametrize("change", [{"roles": ["staff"]}, {"is_active": None}])
def test_an_admin_cannot_lock_themselves_out(ada, change):
    assert "Only another admin" in visit(ada, person_path(ada)).press("Save", change).text
    assert User.objects.get(pk=ada.pk).roles == {"admin"}


def test_nobody_else_can_give_themselves_a_role(sam):
    assert post(sam, person_path(sam), {"roles": ["admin"], "is_active": "on"}).status == 403
    assert User.objects.get(pk=sam.pk).roles == {"staff"}


def test_a_person_who_does_not_exist_is_not_found(ada):
    assert visit(ada, f"/admin/people/{10**30}/").status == 404


def test_a_token_is_shown_once_and_works_until_it_is_revoked(sam):
    secret = visit(sam, "/admin/tokens/").press("Make a token", name="Sync")["secret"].text
    assert find_token(secret).user == sam

    page = visit(sam, "/admin/tokens/")
    assert secret not in page.html

    assert page.press("Revoke Sync").rows == []
    assert find_token(secret) is None


def test_tokens_are_private_to_their_owner(sam, sue):
    secret = issue_token(sam, name="Sync")
    assert visit(sue, "/admin/tokens/").rows == []
    assert post(sue, f"/admin/tokens/{find_token(secret).pk}/revoke/").status == 404
    assert find_token(secret)
