from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from agentops.management.base import ConsoleCommand, require_migrated
from approvals.audit.checkpoints import accept_restore
from turns.audit.signing import sign_all


class Command(ConsoleCommand):
    help = "Sign all of the audit record that is not signed yet. A worker does so by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--after-restore",
            action="store_true",
            help="accept that the database is older than what this machine last signed",
        )

    def handle(self, *args: Any, after_restore: bool, **options: Any) -> None:
        require_migrated()
        if after_restore and accept_restore():
            self.stdout.write("The restore is accepted, and noted in the trail.")
        if refused := sign_all(from_start=True):
            raise CommandError("\n".join(["All is signed but these:", *map(str, refused)]))
        self.stdout.write("All is signed.")
