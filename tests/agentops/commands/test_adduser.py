from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from approvals.models import User

pytestmark = pytest.mark.once

GOOD = "a long new phrase"


@pytest.fixture
def add(db, monkeypatch):
    """`add(*lines)` types them at the prompts, and then Ctrl+D. It returns the complaints."""
    monkeypatch.delenv("AGENTOPS_PASSWORD", raising=False)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)

    def run(*lines):
        left, complaints = list(lines), StringIO()

        def answer(prompt):
            if not left:
                raise EOFError
            return left.pop(0)

        monkeypatch.setattr("getpass.getpass", answer)
        call_command("adduser", "nina", "--role=staff", stdout=StringIO(), stderr=complaints)
        return complaints.getvalue()

    return run


def test_a_weak_or_mistyped_password_is_asked_for_again(add):
    weak, mistyped = add("abc", GOOD, "a long new phrasf", GOOD, GOOD).splitlines()
    assert "too short" in weak
    assert "differ" in mistyped
    assert User.objects.get().check_password(GOOD)


def test_giving_up_at_the_prompt_adds_nobody(add):
    with pytest.raises(CommandError, match="Nobody was added"):
        add("abc")
    assert not User.objects.exists()


def test_a_weak_password_from_the_environment_is_not_asked_for_again(add, monkeypatch):
    monkeypatch.setenv("AGENTOPS_PASSWORD", "abc")
    with pytest.raises(CommandError, match="too short"):
        add(GOOD, GOOD)
