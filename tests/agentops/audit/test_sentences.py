from agentops.presenting.audit.sentences import SENTENCES
from approvals.models import Change
from approvals.people.accounts import set_roles
from approvals.people.locality import choose_locality
from tests.agentops.console.pages import visit


def test_every_kind_of_trail_entry_has_a_whole_sentence():
    assert set(SENTENCES) == set(Change)


def test_an_entry_says_what_changed(ada, sam):
    set_roles(sam, ["reviewer", "operator"], actor=ada)
    choose_locality(sam, time_zone="Asia/Tokyo")
    _login, own, roles, *_ = visit(ada, "/admin/audit/").rows
    assert own.startswith("sam changed their own account.")
    assert roles.startswith("ada changed the roles of sam.")
    assert "Added: operator, reviewer. Removed: staff." in roles
