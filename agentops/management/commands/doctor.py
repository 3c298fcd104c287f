import sys
from argparse import ArgumentParser
from contextlib import redirect_stdout
from typing import Any

from agentops.doctor.findings import as_json, as_text, is_healthy
from agentops.doctor.installation import examine
from agentops.management.base import ConsoleCommand


class Command(ConsoleCommand):
    help = (
        "Check the settings, database, workers, tools, roles, skills, providers and models. "
        "The exit status is 1 if there is a fault."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print the findings as JSON")

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        with redirect_stdout(sys.stderr):  # A toolkit may print as it is imported.
            findings = examine()
        self.stdout.write(as_json(findings) if json else as_text(findings))
        if not is_healthy(findings):
            sys.exit(1)
