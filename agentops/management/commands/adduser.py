import getpass
import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction

from agentops.management.base import ConsoleCommand, require_migrated
from approvals.models import Role, User
from approvals.people.accounts import create_user
from approvals.people.tokens import PERSONAL_SCOPES, issue_token


class Command(ConsoleCommand):
    help = "Add a person. The password comes from AGENTOPS_PASSWORD or a prompt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", action="append", required=True, choices=Role.values)
        parser.add_argument("--group", action="append", default=[], help="made if it is missing")
        parser.add_argument("--email", default="", help="where notifications go")
        parser.add_argument("--token", action="store_true", help="also print an API token")
        parser.add_argument(
            "--scope",
            action="append",
            default=[],
            choices=[each.value for each in PERSONAL_SCOPES],
            help="limit the token to this",
        )
        parser.add_argument(
            "--no-password", action="store_true", help="for a program, which only uses a token"
        )

    def handle(
        self,
        *args: Any,
        name: str,
        role: list[str],
        group: list[str],
        email: str,
        token: bool,
        scope: list[str],
        no_password: bool,
        **options: Any,
    ) -> None:
        if scope and not token:
            raise CommandError("--scope limits a token, so add --token. Nobody was added.")
        require_migrated()
        password = None if no_password else self._password(User(username=name, email=email))
        with transaction.atomic():
            user = create_user(name, password=password, roles=role, groups=group, email=email)
            scopes = scope or PERSONAL_SCOPES
            secret = issue_token(user, name="Made by adduser", scopes=scopes) if token else ""
        self.stdout.write(f"Added {user.username} as {', '.join(dict.fromkeys(role))}.")
        if secret:
            self.stdout.write(f"This API token is shown only once:\n{secret}")

    def _password(self, user: User) -> str:
        if given := os.environ.get("AGENTOPS_PASSWORD"):
            return given
        if not sys.stdin.isatty():
            raise CommandError(
                "There is no terminal to ask for a password. Set AGENTOPS_PASSWORD, "
                "or give a program's account --no-password."
            )
        while True:
            try:
                return _ask_for_password(user)
            except ValidationError as error:
                self.stderr.write(" ".join([*error.messages, "Try again."]))
            except EOFError:
                raise CommandError("No password was given. Nobody was added.") from None


def _ask_for_password(user: User) -> str:
    password = getpass.getpass("Password: ")
    validate_password(password, user)
    if getpass.getpass("Password again: ") != password:
        raise ValidationError("The two passwords differ.")
    return password
