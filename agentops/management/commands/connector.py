import shlex
import sys
from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command

from agentops.connectors.choosing import choose
from agentops.connectors.drafting import Draft, lay_out
from agentops.connectors.shape import fault_of
from agentops.management.base import ConsoleCommand
from agentops.management.interrupting import interruptible
from agentops.terminal.inert import inert
from tools.base.database import configure_for_workers
from tools.base.paths import expanded
from tools.workspaces.conformance.lifecycle import Outcome, examine
from turns.engine.leases import lease_seconds

MARKS = {"passed": "ok     ", "failed": "FAILED ", "skipped": "skipped"}
PASSED_ON = ("--as", "--model", "--max-iterations")


class Command(ConsoleCommand):
    help = "Check a workspace connector, or have the coding agent draft one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        test = verbs.add_parser(
            "test", allow_abbrev=False, help="run the conformance suite; exit with 1 on a failure"
        )
        test.add_argument("name", metavar="NAME", help="a [workspaces] table, or a connector")
        new = verbs.add_parser(
            "new", allow_abbrev=False, help="draft a connector, for a person to review"
        )
        new.add_argument("name", metavar="NAME")
        new.add_argument("--docs", metavar="FILE", required=True, help="the service's API, as text")
        for option in PASSED_ON:
            new.add_argument(option, dest=option, metavar="VALUE", help="as for `agentops code`")

    def run_from_argv(self, argv: list[str]) -> None:
        configure_for_workers(lease_seconds())  # As `code` does, when it is a process of its own.
        with interruptible():  # So that sandboxes are removed.
            super().run_from_argv(argv)

    def handle(self, *args: Any, verb: str, name: str, **options: Any) -> None:
        if verb == "test":
            self._test(name)
        else:
            self._draft(lay_out(name, expanded(options["docs"])), options)

    def _test(self, name: str) -> None:
        connector, source = choose(settings.HOME, name)
        self.stdout.write(f"Checking the connector {connector.settings.kind}, with {source}.")
        count: Counter[str] = Counter()

        def show(outcome: Outcome) -> None:
            count[outcome.verdict] += 1
            self.stdout.write(f"{MARKS[outcome.verdict]} {outcome.name}")
            if outcome.why:
                self.stdout.write(f"          {inert(outcome.why)}")
            self.stdout.flush()

        examine(connector, show)
        self.stdout.write(", ".join(f"{count[each]} {each}" for each in MARKS) + ".")
        if count["failed"]:
            sys.exit(1)

    def _draft(self, draft: Draft, options: dict[str, Any]) -> None:
        given = [f"{each}={options[each]}" for each in PASSED_ON if options[each]]
        streams = {each: options[each] for each in ("stdout", "stderr") if options.get(each)}
        task = ["--workspace", str(draft.folder), "--prompt", draft.prompt, "--check", draft.check]
        try:
            call_command("code", *task, *given, **streams)
        except SystemExit as leaving:
            if leaving.code:
                self.stderr.write(f"No connector was finished. The work is in {draft.folder}.")
                raise
        if fault := fault_of(draft.file):  # The agent could have changed its copy of the check.
            raise CommandError(f"{inert(fault)} The work is in {draft.folder}.")
        target = settings.HOME / "toolkits" / draft.file.name
        self.stdout.write(
            f"The draft is {draft.file}. It compiles, and has never been run.\n"
            "A person must review it: a toolkit runs with the console's own rights and keys.\n"
            f"Then:\n  cp -i {shlex.join([str(draft.file), str(target)])}\n"
            f"  agentops connector test {draft.name}"
        )
