import re
import uuid

import pytest

from agentops.api import throttling
from agentops.api.reference import openapi
from approvals.people.tokens import revoke_token
from tests.agentops.api.caller import problem
from tools.base.limits import Limits


@pytest.fixture
def seconds(monkeypatch):
    """The throttle's clock, which moves only when the test moves it."""
    now = [0.0]
    monkeypatch.setattr(throttling, "monotonic", lambda: now[0])
    return now


def test_a_token_says_whose_it_is(api, rita):
    me = api(rita).get("me").json()

    assert (me["username"], me["roles"]) == ("rita", ["reviewer"])


def test_every_route_needs_a_token_and_a_console_login_is_none(client, root):
    client.force_login(root, backend="django.contrib.auth.backends.ModelBackend")
    routes = [(verb, path) for path, verbs in openapi()["paths"].items() for verb in verbs]
    assert routes

    for verb, path in routes:
        key = "1" if path.startswith("/api/v1/rules/{") else str(uuid.uuid4())
        response = client.generic(verb.upper(), re.sub(r"{\w+}", key, path))

        assert problem(response) == (401, "token_missing"), path
        assert response["WWW-Authenticate"].startswith("Bearer")


def test_a_token_stops_working_once_revoked_or_its_user_is_deactivated(api, sam, rita):
    sams, ritas = api(sam), api(rita)
    revoke_token(sam.tokens.get().pk, by=sam)
    rita.is_active = False
    rita.save()

    assert problem(sams.get("me")) == problem(ritas.get("me")) == (401, "token_invalid")


def test_the_stored_hash_of_a_token_is_no_token(api, client, sam):
    api(sam)

    response = client.get(
        "/api/v1/me", headers={"Authorization": f"Bearer {sam.tokens.get().digest}"}
    )

    assert problem(response) == (401, "token_invalid")


def test_a_hundred_requests_in_one_instant_are_allowed_by_default(api, sam, seconds):
    caller = api(sam)

    assert {caller.get("me").status_code for _ in range(100)} == {200}


def test_a_token_over_its_rate_waits_while_other_tokens_go_on(api, settings, sam, seconds):
    settings.LIMITS = Limits(requests_per_second=2)
    caller = api(sam)

    answers = [caller.get("me") for _ in range(3)]

    assert [each.status_code for each in answers] == [200, 200, 429]
    assert problem(answers[-1]) == (429, "rate_limited")
    assert api(sam).get("me").status_code == 200
    seconds[0] += int(answers[-1]["Retry-After"])
    assert caller.get("me").status_code == 200
