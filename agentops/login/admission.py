"""From a first proof to a session that the console admits.

The session remembers which second factor it passed, and every page and socket compares that with
the one its user has now. So a session that came about in any other way is not admitted.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from django.contrib import auth
from django.http import HttpRequest

from agentops.console.account.freshness import note_proof
from agentops.login.second_factor import factor_of, is_required_of
from approvals.models import User
from approvals.people.programs import is_program
from tools.base import clock

BACKEND = "django.contrib.auth.backends.ModelBackend"
PASSED, HALFWAY = "second_factor", "halfway"
SECONDS_FOR_THE_CODE = 600


class Standing(Enum):
    VISITOR = auto()
    MUST_ENROL = auto()
    """A role of theirs requires a second factor. They can do nothing but set one up."""
    ADMITTED = auto()


@dataclass(frozen=True)
class Proof:
    user: User
    at: datetime | None
    """When the person gave it. A provider need not say."""
    next: str


def standing(request: HttpRequest) -> Standing:
    user = request.user
    if not isinstance(user, User) or is_program(user) or not user.roles:
        return Standing.VISITOR
    if factor := factor_of(user):
        return Standing.ADMITTED if request.session.get(PASSED) == factor else Standing.VISITOR
    return Standing.MUST_ENROL if is_required_of(user) else Standing.ADMITTED


def present(request: HttpRequest, proof: Proof) -> bool:
    """Log in, unless a code must follow. Return whether that was done."""
    if not factor_of(proof.user):
        _log_in(request, proof)
        return True
    request.session[HALFWAY] = {
        "user": proof.user.pk,
        "password": proof.user.get_session_auth_hash(),
        "at": proof.at and proof.at.isoformat(),
        "next": proof.next,
        "until": clock.after(SECONDS_FOR_THE_CODE).timestamp(),
    }
    return False


def awaiting_code(request: HttpRequest) -> Proof | None:
    kept = request.session.get(HALFWAY)
    if not kept or kept["until"] < clock.now().timestamp():
        return None
    user = User.objects.filter(pk=kept["user"], is_active=True).first()
    if user is None or user.get_session_auth_hash() != kept["password"]:
        return None
    return Proof(user, kept["at"] and datetime.fromisoformat(kept["at"]), kept["next"])


def complete(request: HttpRequest, proof: Proof) -> None:
    """The code was right."""
    _log_in(request, proof)
    note_passed(request, proof.user)


def note_passed(request: HttpRequest, user: User) -> None:
    request.session[PASSED] = factor_of(user)


def _log_in(request: HttpRequest, proof: Proof) -> None:
    request.session.pop(HALFWAY, None)
    if request.user == proof.user and standing(request) is not Standing.VISITOR:
        # The same person again. A new CSRF token would spoil the forms in their other tabs.
        auth.user_logged_in.send(User, request=request, user=proof.user)
    else:
        request.session.cycle_key()  # Django keeps the key of a session that has this user.
        auth.login(request, proof.user, BACKEND)
    note_proof(request, proof.at)
