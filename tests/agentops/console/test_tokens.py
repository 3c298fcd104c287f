from approvals.people.tokens import find_token, issue_token
from tests.agentops.console.pages import post, visit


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


def test_by_default_a_token_cannot_approve_and_lasts_ninety_days(rita, clock):
    secret = visit(rita, "/admin/tokens/").press("Make a token", name="Sync")["secret"].text
    clock.advance(days=89)
    assert find_token(secret).scopes == ["read", "submit"]
    clock.advance(days=2)
    assert find_token(secret) is None
    assert "Expired" in visit(rita, "/admin/tokens/").rows[0]


def test_scopes_and_expiry_can_be_chosen(rita):
    page = visit(rita, "/admin/tokens/").press("Make a", name="Bot", scopes=["decide"], days="0")
    token = find_token(page["secret"].text)
    assert (token.scopes, token.expires_at) == (["decide"], None)


def test_an_admin_issues_and_revokes_for_others_but_cannot_decide_as_them(ada, rita):
    form = visit(ada, f"/admin/people/{rita.pk}/").follow("Tokens")
    assert form.press("Make a token", name="Sync", scopes=["decide"]).status == 400
    page = form.press("Make a token", name="Sync")
    assert find_token(page["secret"].text).user == rita
    assert page.press("Revoke Sync").path == form.path
    assert find_token(page["secret"].text) is None


def test_only_an_admin_makes_a_token_that_submits_for_others(sam):
    page = visit(sam, "/admin/tokens/").press("Make a token", name="Bot", scopes=["on_behalf_of"])
    assert (page.status, sam.tokens.count()) == (400, 0)
