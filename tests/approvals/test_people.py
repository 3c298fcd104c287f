import pytest

from approvals.models import ApiToken, User
from approvals.people.accounts import create_user, set_roles
from approvals.people.tokens import find_token, issue_token, revoke_token
from tools.base.errors import Invalid, NotFound

PASSWORD = "a long and unusual phrase"


def test_a_token_is_stored_only_as_a_hash(sam):
    secret = issue_token(sam, name="Laptop")
    assert find_token(secret).user == sam
    assert secret[8:] not in str(list(ApiToken.objects.values()))
    assert find_token(ApiToken.objects.get().digest) is None


def test_only_its_owner_or_an_admin_revokes_a_token(sam, sue, ada):
    first, second = (issue_token(sam, name=name) for name in "ab")
    with pytest.raises(NotFound):
        revoke_token(find_token(first).pk, by=sue)
    revoke_token(find_token(first).pk, by=sam)
    revoke_token(find_token(second).pk, by=ada)
    assert (find_token(first), find_token(second)) == (None, None)


def test_a_deactivated_person_has_no_role_and_no_token(root):
    secret = issue_token(root, name="Laptop")
    User.objects.update(is_active=False)
    assert (find_token(secret), User.objects.get().roles) == (None, set())


def test_roles_are_replaced_and_none_includes_another(sam):
    assert sam.roles == {"staff"}
    set_roles(sam, ["admin"])
    assert sam.roles == {"admin"}


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("sam", {}, "username: .* already exists"),
        ("kim lee", {}, "username: Enter a valid"),
        ("kim", {"password": "short"}, "password: .* too short"),
        ("kim", {"groups": ["finance", " "]}, "group: "),
    ],
)
def test_a_bad_account_is_refused_and_leaves_nothing(sam, name, options, cause):
    with pytest.raises(Invalid, match=cause):
        create_user(name, **{"password": PASSWORD, "roles": ["staff"], **options})
    assert list(User.objects.all()) == [sam]
