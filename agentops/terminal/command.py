"""What `run` and `code` share: following one turn, and leaving with its exit code."""

import io
import math
import os
import sys
from abc import ABC, abstractmethod
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from contextlib import suppress
from typing import IO, Any

from django.core.management import CommandError, CommandParser
from django.core.management.base import DjangoHelpFormatter
from django.utils.translation import gettext as _

from agentops.home.errors import HomeError
from agentops.management.base import ConsoleCommand
from agentops.terminal.display import Display
from agentops.terminal.following import Following
from agentops.terminal.inert import inert
from agentops.terminal.report import Report, Result, error_as_json
from agentops.terminal.stopping import Stop
from tools.base.database import UNAVAILABLE, configure_for_workers
from tools.base.errors import Refused
from turns.actions.submit import Submission
from turns.engine.leases import lease_seconds

EXIT_CODES = """\
exit codes:
  0    done
  1    failed, or cancelled
  2    bad usage or input: nothing was submitted
  3    waiting for a person
  4    completed, but declined, expired or only partly done
  5    timeout: the turn is unfinished
  130  interrupted"""
STYLES = {Result.DONE: "bold green", Result.FAILED: "bold red"}


class _Formatter(DjangoHelpFormatter, RawDescriptionHelpFormatter):
    pass


class TurnCommand(ConsoleCommand, ABC):
    exit_codes = EXIT_CODES
    _following: Following | None = None
    _called_from_command_line: bool

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(
            prog_name, subcommand, epilog=self.exit_codes, formatter_class=_Formatter, **kwargs
        )
        # Or a MESSAGE that follows an option would be refused.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--as", dest="username", metavar="USER", default="", help="default: $AGENTOPS_USER")
        add("--turn", metavar="ID", default="", help="pick up a turn that was left")
        add("--wait", action="store_true", help="keep following while a person decides")
        add("--timeout", metavar="SECONDS", type=_seconds, help="then leave the turn as it is")
        add("--json", dest="as_json", action="store_true", help="print one JSON object")
        add("-q", "--quiet", action="store_true", help="show no progress")

    @abstractmethod
    def begin(self, options: dict[str, Any]) -> Submission: ...

    def conclude(self, report: Report, options: dict[str, Any]) -> tuple[Report, str]:
        """The report as it is to be told, and the output for a person."""
        return report, report.standing.turn.output_text

    def run_from_argv(self, argv: list[str]) -> None:
        """This is a process of its own, which a call by `call_command` is not."""
        configure_for_workers(lease_seconds())
        try:
            super().run_from_argv(argv)
        except SystemExit as leaving:
            if self._following and self._following.has_left_a_call:
                os._exit(int(leaving.code or 0))  # A thread cannot be killed, but its process can.
            raise

    def handle(self, *args: Any, as_json: bool, quiet: bool, **options: Any) -> None:
        is_process = self._called_from_command_line
        stdout = _keep_standard_output() if is_process else options.get("stdout") or sys.stdout
        display = Display(options.get("stderr") or sys.stderr, is_quiet=quiet)
        with display.catching_prints():
            result, output = self._run(display, as_json, options)
        if output:
            with suppress(BrokenPipeError):
                print(output, file=stdout, flush=True)
        sys.exit(result)

    def _run(self, display: Display, as_json: bool, options: dict[str, Any]) -> tuple[Result, str]:
        stop, turn_id = Stop(options["timeout"]), None
        try:
            submission = self.begin(options)
            turn_id = str(submission.turn.pk)
            report = self._follow(submission, display, stop, wait=options["wait"])
            report, output = self.conclude(report, options)
            text = report.as_json() if as_json else inert(output)
        except (Refused, HomeError, CommandError, *UNAVAILABLE) as error:
            result = Result.TIMEOUT if turn_id else Result.REFUSED
            message, code = _explained(error)
            display.say(_("Error: %(message)s") % {"message": message})
            return result, error_as_json(result, message, code, turn_id) if as_json else ""
        display.say(report.headline, style=STYLES.get(report.result, "bold yellow"))
        display.say(*report.details)
        return report.result, text

    def _follow(
        self, submission: Submission, display: Display, stop: Stop, *, wait: bool
    ) -> Report:
        turn, is_new = submission.turn, submission.is_new
        names = {"turn": turn.reference, "agent": turn.version.agent.name, "user": turn.requester}
        started = _("Turn %(turn)s: %(agent)s, for %(user)s")
        again = _("Picking up turn %(turn)s: %(agent)s, for %(user)s")
        self._following = Following(turn.pk, display, stop, wait=wait, may_cancel=is_new)
        with stop.listening():
            display.say((started if is_new else again) % names, style="bold")
            with display.showing(turn.pk):
                standing = self._following.follow()
        return Report.of(standing, was_signalled=bool(stop.signals), waited=wait)


def _explained(error: Exception) -> tuple[str, str]:
    if isinstance(error, UNAVAILABLE):
        return _("Cannot use the database. %(cause)s") % {"cause": error}, "database_unavailable"
    return str(error), error.code if isinstance(error, Refused) else "bad_home"


def _keep_standard_output() -> IO[str]:
    """Whatever else writes to it from now on, a tool's child process too, reaches stderr."""
    kept = io.TextIOWrapper(os.fdopen(os.dup(1), "wb"), "utf-8", "backslashreplace")
    os.dup2(2, 1)
    return kept


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise ArgumentTypeError("use a number of seconds above 0")
