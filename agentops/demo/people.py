"""A login for each role. Passwords are generated, and kept for each start to print."""

import json
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from approvals.models import Role, User
from approvals.people.accounts import create_user

FILE = "demo-passwords.json"
LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that looks like another.


@dataclass(frozen=True)
class Person:
    username: str
    role: Role

    @property
    def name(self) -> str:
        return self.username.capitalize()


SAM = Person("sam", Role.STAFF)
RITA = Person("rita", Role.REVIEWER)
OLGA = Person("olga", Role.OPERATOR)
ADA = Person("ada", Role.ADMIN)
AUDREY = Person("audrey", Role.AUDITOR)
CAST = {person.username: person for person in (SAM, RITA, OLGA, ADA, AUDREY)}


def may_change_the_shop(user: User) -> bool:
    """A changed order voids its request, and an auditor only reads."""
    return user.roles != {Role.AUDITOR}


def make_logins() -> dict[Person, str | None]:
    """Each person's password, or None if they have since chosen their own."""
    path = settings.VAR / FILE
    kept = _read(path)
    passwords = {username: kept.get(username) or _new_password() for username in CAST}
    logins = {
        person: _make_login(person, passwords[username], is_new=not kept.get(username))
        for username, person in CAST.items()
    }
    # Written last: after a crash before this line, the next start simply sets new passwords.
    if passwords != kept:
        _write(path, passwords)
    return logins


def _make_login(person: Person, password: str, *, is_new: bool) -> str | None:
    user = User.objects.filter(username=person.username).first()
    if user is None:
        create_user(person.username, password=password, roles=[person.role], first_name=person.name)
    elif is_new:
        user.set_password(password)
        user.save(update_fields=["password"])
    elif not user.check_password(password):
        return None
    return password


def _new_password() -> str:
    # No hyphens, so that a double click in a terminal selects all of it.
    return "".join(secrets.choice(LETTERS) for _ in range(16))


def _read(path: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError):
        if isinstance(kept := json.loads(path.read_bytes()), dict):
            return {name: each for name, each in kept.items() if isinstance(each, str)}
    return {}


def _write(path: Path, passwords: dict[str, str]) -> None:
    # A temporary file is 0600 from its first byte.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(passwords, draft, indent=2)
    Path(draft.name).replace(path)
