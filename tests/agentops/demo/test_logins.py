import json

import pytest

from agentops.demo.people import AUDREY, FILE, RITA, SAM, make_logins
from agentops.demo.welcome import open_demo
from approvals.models import User

pytestmark = pytest.mark.usefixtures("db", "home")


def user(person):
    return User.objects.get(username=person.username)


def test_each_role_gets_its_own_login_and_no_more_rights(settings):
    logins = make_logins()

    roles = [sorted(user(person).roles) for person in logins]
    assert roles == [["staff"], ["reviewer"], ["operator"], ["admin"], ["auditor"]]
    assert all(user(person).check_password(password) for person, password in logins.items())
    assert len(set(logins.values())) == 5
    assert (settings.VAR / FILE).stat().st_mode & 0o777 == 0o600


def test_a_password_that_was_changed_is_neither_reset_nor_printed():
    first = make_logins()
    sam = user(SAM)
    sam.set_password("my own choice")
    sam.save()

    printed = open_demo("http://127.0.0.1/")

    assert user(SAM).check_password("my own choice")
    assert first[SAM] not in printed
    assert first[RITA] in printed


@pytest.mark.parametrize("damage", [b"", b"[1]", b'{"sam": 5}', b"\xff"])
def test_a_damaged_password_file_leads_to_new_passwords_that_work(settings, damage):
    first = make_logins()
    (settings.VAR / FILE).write_bytes(damage)

    second = make_logins()

    assert second[SAM] != first[SAM]
    assert user(SAM).check_password(second[SAM])
    assert make_logins() == second


def test_a_login_that_the_home_lacks_is_added_and_the_others_are_kept(settings):
    first = make_logins()
    kept = {person.username: first[person] for person in first if person != AUDREY}
    (settings.VAR / FILE).write_text(json.dumps(kept))
    User.objects.filter(username=AUDREY.username).update(username="gone")

    second = make_logins()

    assert user(AUDREY).check_password(second.pop(AUDREY))
    assert list(second.values()) == list(kept.values())


def test_the_welcome_asks_for_a_key_only_until_there_is_one(monkeypatch):
    assert "Set ANTHROPIC_API_KEY" in open_demo("http://127.0.0.1/")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key")
    assert "ANTHROPIC_API_KEY" not in open_demo("http://127.0.0.1/")
