"""Only what surely did nothing may be called refused or unreachable."""

import threading

import pytest

from tools.base.errors import DeclarationError
from tools.workspaces.errors import Denied, Unreachable, Vanished, WorkspaceError
from tools.workspaces.remote import wire
from tools.workspaces.remote.wire import Wire

pytestmark = pytest.mark.once

OWN_FOLDER = {"git": {"repository": "any"}}


def test_each_answer_says_whether_something_may_have_happened(foreign, work_in):
    told = {"error": {"message": f"Not with {foreign.token}."}}
    answers = [
        (WorkspaceError, lambda h: h.answer(400, told)),
        (WorkspaceError, lambda h: h.answer(401, told)),
        (WorkspaceError, lambda h: h.answer(404, b"<html>")),
        (WorkspaceError, lambda h: h.answer(307, {}, Location=foreign.url)),
        (Denied, lambda h: h.answer(403, {"error": {**told["error"], "code": "denied"}})),
        (Unreachable, lambda h: h.answer(429, told)),
        (Vanished, lambda h: h.answer(303, {}, Location=foreign.url)),
        (Vanished, lambda h: h.answer(408, told)),
        (Vanished, lambda h: h.answer(500, {"error": {**told["error"], "code": "denied"}})),
        (Vanished, lambda h: h.answer(502, b"<html>")),
        (Vanished, lambda h: h.answer(200, b"<html>")),
        (Vanished, lambda h: h.answer(200, {"stdout": "", "stderr": "", "exitCode": None})),
        (Vanished, lambda h: h.answer(400, told, **{"Content-Length": 999})),
        (Vanished, lambda h: None),
    ]
    remote = work_in(foreign)
    for number, (kind, foreign.instead) in enumerate(answers, start=1):
        with pytest.raises(kind) as raised:
            remote.exec("true")
        assert raised.type is kind, number
        assert foreign.token not in str(raised.value)
        assert len(foreign.requests) == number


def test_a_sandbox_that_takes_no_connection_is_unreachable(served_sandbox, work_in):
    served_sandbox.stop()
    with pytest.raises(Unreachable, match="Connection refused"):
        work_in(served_sandbox).exec("true")


def test_a_silent_sandbox_is_left_at_the_deadline_or_when_we_stop(foreign, work_in, monkeypatch):
    monkeypatch.setattr(wire, "PARTING_SECONDS", 0)
    stop, over = threading.Event(), threading.Event()
    foreign.instead = lambda _: (stop.set(), over.wait(30))
    with pytest.raises(Vanished, match="stopped"):
        work_in(foreign).exec("true", stop=stop)
    with pytest.raises(Vanished, match="in time"):
        Wire(foreign.url, foreign.token).send({"op": "exists", "path": "."}, {}, 0.01)
    over.set()


def test_a_wrong_token_is_a_refusal_even_of_a_large_request(served_sandbox):
    wrong = Wire(served_sandbox.url, "wrong")
    reply = wrong.send({"op": "write", "path": "a", "content": "x" * 6_000_000}, {}, 30)
    with pytest.raises(WorkspaceError, match="refused the token"):
        wrong.result_of(reply)


def test_without_a_repository_sessions_share_the_root_and_leave_it(foreign, connect):
    connector = connect(foreign)
    assert connector.create("one") == connector.create("two")
    connector.destroy(connector.create("one"))
    assert foreign.requests == []


def test_with_a_repository_only_the_sessions_own_folder_is_destroyed(foreign, connect):
    connector = connect(foreign, **OWN_FOLDER)
    one, two = connector.create("one"), connector.create("two")
    attached = connector.attach(one)
    foreign.requests.clear()
    connector.attach(one).glob("*")
    assert len(foreign.requests) == 1
    for _ in range(2):
        connector.destroy(one)
    for act in (
        lambda: connector.attach(one),
        lambda: attached.exists("."),
        lambda: connector.destroy(f"{two}/.."),
    ):
        with pytest.raises(WorkspaceError):
            act()
    assert [each.name for each in foreign.root.iterdir()] == [two]


def test_read_only_is_the_servers_to_set(foreign, connect):
    with pytest.raises(DeclarationError, match="--read-only"):
        connect(foreign, read_only=["/opt"])
