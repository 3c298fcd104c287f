import pytest

from approvals.models import TrailEntry, User
from approvals.people.accounts import set_groups
from tests.agentops.console.pages import client_of, post, visit
from tests.support.people import reviewer

NEW = {"username": "nina", "password": "a long new phrase", "roles": ["staff", "reviewer"]}


def person_path(user):
    return f"/admin/people/{user.pk}/"


def test_an_admin_adds_a_person_with_roles(ada):
    page = visit(ada, "/admin/people/").follow("Add a person").press("Save", NEW)
    assert "nina Staff Reviewer Never logged in" in page.rows
    assert User.objects.get(username="nina").check_password(NEW["password"])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("username", "ada"),
        ("username", "a b"),
        ("password", "1234"),
        ("roles", ["king"]),
        ("email", "nina"),
        ("new_group", "a\tb"),
    ],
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


def test_each_change_goes_on_the_trail_under_the_admins_name(ada, rita):
    changes = {"email": "rita@example.com", "roles": ["staff"], "new_group": "finance"}
    visit(ada, person_path(rita)).press("Save", changes)
    visit(ada, person_path(rita)).press("Save")
    made = TrailEntry.objects.filter(actor=ada, subject="rita")
    assert {entry.type: entry.detail for entry in made} == {
        "user_changed": {"email": "rita@example.com"},
        "groups_changed": {"added": ["finance"], "removed": []},
        "roles_changed": {"added": ["staff"], "removed": ["reviewer"]},
    }
    assert len(made) == 3


def test_a_refused_change_leaves_no_part_of_it_behind(ada):
    visit(ada, person_path(ada)).press("Save", first_name="Ada", roles=["staff"])
    assert User.objects.get(pk=ada.pk).first_name == ""


def test_a_group_shows_its_members_agents_and_rules(engine, ada):
    engine.publish_agent("ledger", tools=[], team="finance")
    engine.rules({"tool": "refund_order", "effect": "require", "reviewers": "finance"})
    assert "finance Empty" in visit(ada, "/admin/groups/").text
    reviewer("fay", "finance")
    set_groups(ada, ["finance"])
    assert "Members ada, fay Agents ledger Rules Rule 1" in visit(ada, "/admin/groups/").text


@pytest.mark.parametrize("by_admin", [False, True])
def test_a_stand_in_is_named_once_and_the_absence_can_end_early(ada, rita, ravi, clock, by_admin):
    who, path = (ada, f"{person_path(rita)}absences/") if by_admin else (rita, "/admin/absences/")
    form, today = visit(who, path), clock.now().date().isoformat()
    for _ in range(2):
        page = form.press("Name the stand-in", stand_in="ravi", last_day=today)
    assert rita.absences.current().get().stand_in == ravi
    assert "ravi stands in for rita" in visit(ravi, "/admin/absences/").text
    assert page.press("End it").rows == []
    assert not rita.absences.current()


@pytest.mark.parametrize("day", ["2001-01-01", "9999-12-31", "soon"])
def test_an_absence_needs_a_last_day_in_the_coming_year(rita, ravi, day):
    page = visit(rita, "/admin/absences/").press("Name the", stand_in="ravi", last_day=day)
    assert (page.status, "id_last_day_error" in page) == (400, True)
