import uuid

import pytest

from agentops.testing.client import Client
from tests.agentops.live.sockets import close_code, log_in, open_socket, receive

pytestmark = pytest.mark.processes

TAKE_AWAY = """
from django.contrib.sessions.models import Session
from approvals.models import ApiToken, User, UserRole
from tools.base import clock

UserRole.objects.filter(user__username="olga").delete()
ApiToken.objects.filter(user__username="sam").update(revoked_at=clock.now())
User.objects.filter(username="ravi").update(is_active=False)
Session.objects.all().delete()
"""


@pytest.fixture
def turn(stack):
    """The socket path of Sam's turn, which has only just been submitted."""
    stack.start_web()
    return f"turns/{stack.sam.submit('refund', order_id='7', amount='5')}"


def refusal(stack, path, client=None, **options):
    with open_socket(stack, path, client, **options) as socket:
        return close_code(socket)


def is_served(stack, path, client=None, **options):
    with open_socket(stack, path, client, **options) as socket:
        return receive(socket)["type"] in ("turn_submitted", "changed")


def test_only_those_who_may_read_a_turn_hear_of_it(stack, turn):
    assert is_served(stack, turn, stack.sam)
    assert is_served(stack, turn, stack.olga)

    assert refusal(stack, turn) == 4403
    assert refusal(stack, turn, cookie="agentops_session=made-up-session") == 4403
    assert refusal(stack, turn, stack.ada) == 4403
    assert refusal(stack, turn, stack.rita) == 4403  # Nothing in it is hers to decide yet.
    assert refusal(stack, f"turns/{uuid.uuid4()}", stack.olga) == 4403
    assert refusal(stack, "inbox", stack.sam) == 4403


def test_a_login_counts_only_from_our_own_pages(stack, home):
    with (home / "agentops.toml").open("a") as config:
        config.write('[web]\npublic_url = "https://agents.example.com"\n')
    stack.start_web()
    cookie = log_in(stack, "rita")

    for ours in (stack.url, "https://agents.example.com"):
        assert is_served(stack, "inbox", cookie=cookie, origin=ours)
    for other in ("https://example.com", "http://agents.example.com", "http://127.0.0.1:1", "null"):
        assert refusal(stack, "inbox", cookie=cookie, origin=other) == 4403


def test_an_open_socket_closes_when_its_permission_is_lost(stack, turn):
    after = f"?after={stack.sam.get(turn)['last_seq'] - 1}"
    with (
        open_socket(stack, turn + after, stack.olga) as loses_role,
        open_socket(stack, turn + after, stack.sam) as loses_token,
        open_socket(stack, "inbox", stack.ravi) as is_deactivated,
        open_socket(stack, "inbox", cookie=log_in(stack, "rita"), origin=stack.url) as logs_out,
    ):
        sockets = [loses_role, loses_token, is_deactivated, logs_out]
        for socket in sockets:
            receive(socket)

        stack.run("shell", "--command", TAKE_AWAY)

        assert [close_code(socket) for socket in sockets] == [4403] * 4


@pytest.mark.once
def test_an_open_socket_closes_when_its_token_expires(stack, turn):
    token = stack.sam.post("tokens", name="Brief")["token"]
    with open_socket(stack, turn, Client(stack.port, token)) as socket:
        for _ in range(stack.sam.get(turn)["last_seq"]):
            receive(socket)
        stack.clock.advance(days=91)
        assert close_code(socket) == 4403


def test_a_wrong_address_is_closed_with_a_code_that_says_so(stack, turn):
    for query in ("after=soon", "after=-1", f"after={10**30}", "drafts=yes", "since=3"):
        assert refusal(stack, f"{turn}?{query}", stack.sam) == 4400
    for path in ("turns/7", "nothing", f"{turn}/"):
        assert refusal(stack, path, stack.sam) == 4404
    assert "Traceback" not in stack.log
