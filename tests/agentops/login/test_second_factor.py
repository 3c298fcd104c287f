import pytest
from allauth.mfa.models import Authenticator

from agentops.home.keys import EncryptionKeys, new_key
from agentops.live.access import current_user
from agentops.login.second_factor import enrol, factor_of, rewrap_factors
from agentops.testing.stack import PASSWORD
from approvals.people.accounts import change_user
from tests.agentops.console.pages import client_of, post, visit
from tests.agentops.login.logins import KEY, code_for, go, log_in, proved_at, trail
from tools.base.errors import Forbidden


@pytest.fixture
def codes(rita):
    return enrol(rita, KEY)


def test_setting_it_up_takes_a_right_code_and_shows_recovery_codes_once(rita):
    page = visit(rita, "/admin/security/").follow("Set it up")
    key = page["key"].text
    assert page.press("Turn it on", code="nonsense").status == 400
    assert not factor_of(rita)

    page = page.press("Turn it on", code=code_for(key))
    codes = page["codes"].text.split()
    after = page.follow("I have saved them")
    assert "You have 10 recovery codes left" in after.text
    assert not [code for code in codes if code in after.html]
    assert trail("user_changed") == [("rita", {"second_factor": "added"})]


def test_a_password_alone_opens_nothing(codes):
    page = log_in("rita", at="/admin/inbox/")
    assert page.path == "/admin/login/code/"
    assert go(page, "/admin/inbox/").path == "/admin/login/"
    assert trail("logged_in") == []
    assert page.press("Continue", code=code_for(KEY)).path == "/admin/inbox/"


def test_a_code_alone_opens_nothing(codes):
    assert post(None, "/admin/login/code/", {"code": codes[0]}).path == "/admin/login/"


def test_each_code_works_once(codes):
    for code in (code_for(KEY), codes[0]):
        assert log_in("rita").press("Continue", code=code).path == "/admin/"
        assert log_in("rita").press("Continue", code=code).status == 400


@pytest.mark.parametrize("code", ["", "\x00", "é" * 6, "9" * 5000])
def test_a_malformed_code_is_only_wrong(codes, code):
    assert log_in("rita").press("Continue", code=code).status == 400


def test_five_wrong_codes_lock_out_even_with_the_password_between_them(codes):
    for _ in range(5):
        page = log_in("rita")
        page.press("Continue", code="1")
    assert page.press("Continue", code=codes[0]).status == 429
    assert log_in("rita").status == 429
    assert trail("logged_in") == []


def test_a_half_made_login_ends_with_time_or_a_new_password(rita, codes, clock):
    slow = log_in("rita")
    clock.advance(minutes=11)
    assert slow.press("Continue", code=codes[0]).path == "/admin/login/"
    stolen = log_in("rita")
    change_user(rita, password="another long phrase")
    assert stolen.press("Continue", code=codes[0]).path == "/admin/login/"


def test_a_session_that_passed_no_code_gets_no_page_and_no_socket(rita, rf):
    client = client_of(rita)
    handshake = rf.get("/ws/inbox")
    handshake.COOKIES = {name: each.value for name, each in client.cookies.items()}
    assert current_user(handshake) == rita
    enrol(rita, KEY)
    assert client.get("/admin/").url.startswith("/admin/login/")
    assert b'id="navigation"' not in client.get("/nowhere").content
    with pytest.raises(Forbidden):
        current_user(handshake)


def test_a_role_that_requires_one_can_do_nothing_but_set_it_up(configure, rita, sam):
    configure(second_factor_roles=["reviewer"])
    assert log_in("sam").path == "/admin/"
    page = log_in("rita")
    assert page.path == "/admin/security/factor/"
    assert page.client.post("/admin/tokens/").url == "/admin/security/factor/"
    page = page.press("Turn it on", code=code_for(page["key"].text))
    assert go(page, "/admin/inbox/").path == "/admin/inbox/"


def test_a_browser_left_open_cannot_remove_it(rita, codes, clock):
    page = go(log_in("rita").press("Continue", code=codes[0]), "/admin/security/")
    clock.advance(minutes=11)
    asked = page.press("Turn it off")
    assert (asked.path, bool(factor_of(rita))) == ("/admin/confirm/", True)
    asked.press("Confirm", password=PASSWORD).press("Continue", code=codes[1]).press("Turn it off")
    assert not factor_of(rita)


def test_new_recovery_codes_void_the_old(codes):
    page = go(log_in("rita").press("Continue", code=codes[0]), "/admin/security/")
    new = page.press("Make new recovery codes")["codes"].text.split()
    assert log_in("rita").press("Continue", code=codes[1]).status == 400
    assert log_in("rita").press("Continue", code=new[0]).path == "/admin/"


def test_only_an_admin_removes_someone_elses(rita, codes, ada, olga):
    assert post(olga, f"/admin/people/{rita.pk}/remove-factor/").status == 403
    visit(ada, f"/admin/people/{rita.pk}/").press("Remove their second factor")
    assert log_in("rita").path == "/admin/"
    assert trail("user_changed")[-1] == ("rita", {"second_factor": "removed"})


def test_its_key_is_stored_encrypted_and_survives_a_rotation(codes, settings, tmp_path):
    assert KEY not in str(list(Authenticator.objects.values()))
    old, keys = settings.ENCRYPTION_KEYS.read(), EncryptionKeys(tmp_path / "keys")
    settings.ENCRYPTION_KEYS = keys
    assert "key that this machine lacks" in log_in("rita").press("Continue", code="1").text
    keys.write([new_key(), *old])
    rewrap_factors()
    keys.write(keys.read()[:1])
    for code in (code_for(KEY), codes[0]):
        assert log_in("rita").press("Continue", code=code).path == "/admin/"


def test_confirming_takes_the_password_and_then_the_code(codes, clock):
    page = log_in("rita").press("Continue", code=codes[0])
    first = proved_at(page)
    clock.advance(hours=1)
    page = go(page, "/admin/confirm/?next=/admin/inbox/")
    assert page.press("Confirm", password="wrong").status == 400
    page = page.press("Confirm", password=PASSWORD)
    assert proved_at(page) == first
    assert page.press("Continue", code=codes[1]).path == "/admin/inbox/"
    assert (proved_at(page) - first).total_seconds() >= 3600


def test_confirming_is_no_way_to_guess_a_password_or_to_leave_the_site(rita):
    page = visit(rita, "/admin/confirm/?next=//elsewhere.invalid/")
    assert page.press("Confirm", password=PASSWORD).path == "/admin/"
    for _ in range(5):
        page.press("Confirm", password="wrong")
    assert page.press("Confirm", password=PASSWORD).status == 429
