import json
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.management import CommandError
from django.core.management.base import CommandParser
from django.db import transaction
from django.db.models import QuerySet

from agentops.home.cases import export_case, read_cases
from agentops.home.errors import HomeError
from agentops.home.loading import load_home
from agentops.management.base import ConsoleCommand, migrate_if_new
from agentops.management.interrupting import interruptible
from agentops.management.output import writing
from approvals.models import User
from tools.base.database import UNAVAILABLE
from tools.base.errors import Refused, suggestion
from tools.base.text import storable, visible
from tools.declaration.runner import Runner
from turns.actions.design import find_version
from turns.actions.submit import unknown_agent
from turns.evals import reporting
from turns.evals.advancing import advance
from turns.evals.filing import file_cases
from turns.evals.junit import junit_of
from turns.evals.runs import abandon, begin
from turns.evals.scores import Conclusion, Score, results_of, score_of
from turns.models import Agent
from turns.models.evaluation import EvalCase, EvalRun, EvalSet, Verdict
from turns.workers.inline import work_on

REGRESSION, BAD_INPUT, INCOMPLETE = 1, 2, 3
ACCOUNT = "~eval"
"""Owns the replays. It is inactive and has no role, and no person can be given this name."""
IDLE_SECONDS = 0.1


class Command(ConsoleCommand):
    help = (
        "Run evaluation cases, from the home's evals/ and from the console. "
        "Exit 1 on a regression, 2 on bad input, and 3 if a case could not run."
    )

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        """Our --version replaces Django's."""
        parser = super().create_parser(prog_name, subcommand, conflict_handler="resolve", **kwargs)
        parser.add_argument("--version", type=int, metavar="N", help="default: the latest")
        return parser

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", nargs="?", default="", help="default: all that have cases")
        parser.add_argument("--set", default="", metavar="NAME", help="default: all sets")
        parser.add_argument("--model", default="", help="provider/model, in place of the agent's")
        parser.add_argument("--junit", metavar="FILE", help="write JUnit XML")
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--json", action="store_true", help="print the results as JSON")
        mode.add_argument("--list", action="store_true", help="read the files, and run nothing")
        mode.add_argument("--export", action="store_true", help="move console cases to files")

    def handle(self, *args: Any, **options: Any) -> None:
        self._log = self.stderr if options["json"] else self.stdout
        self._log.style_func = None
        try:
            with redirect_stdout(sys.stderr):  # A toolkit may print. Our own stream stays as it is.
                self._handle(options)
        except UNAVAILABLE as error:
            raise CommandError(f"Cannot use the database. {error}", returncode=INCOMPLETE) from None

    def _handle(self, options: dict[str, Any]) -> None:
        agent, set_name = storable(options["agent"]), storable(options["set"])
        with _as_bad_input():
            if options["version"] is not None and not agent:
                raise CommandError("Name the agent whose version you mean.")
            if options["junit"] and (options["list"] or options["export"]):
                raise CommandError("--list and --export run nothing, so --junit has no report.")
            migrate_if_new()
            if options["list"]:
                return self._list(agent, set_name)
            cases = self._load(agent, set_name)
            if options["export"]:
                return self._export(cases.filter(file=""))
        return self._conclude(self._evaluate(cases, options), as_json=options["json"])

    @transaction.atomic
    def _list(self, agent: str, set_name: str) -> None:
        for case in self._load(agent, set_name):
            self.stdout.write(f"{case.set}/{case.name}  {case.file or '(in the console)'}")
        transaction.set_rollback(True)  # Looking must not publish the home.

    def _load(self, agent: str, set_name: str) -> QuerySet[EvalCase]:
        load_home()
        cases = EvalCase.objects.select_related("set__agent")
        cases = cases.filter(set__agent__name__iexact=agent) if agent else cases
        cases = cases.filter(set__name__iexact=set_name) if set_name else cases
        for case in file_cases(read_cases(settings.HOME, agent, set_name), among=cases):
            self._log.write(f"{case.file} is gone, so that case is the console's again.")
        if not agent:
            cases = cases.exclude(set__agent__current_version=None)
        if not cases.exists():  # To pass with nothing checked would be a lie.
            raise CommandError(_nothing_found(agent, set_name))
        return cases.order_by("set__agent__name", "set__name", "name")

    def _export(self, cases: QuerySet[EvalCase]) -> None:
        faults = []
        for case in cases:
            try:
                self.stdout.write(f"Wrote {export_case(settings.HOME, case)}")
            except HomeError as error:
                faults.append(f"Not written: {error}")
        if faults:
            raise CommandError("\n".join(faults))
        if not cases:
            self.stdout.write("Each of these cases has a file already.")

    def _evaluate(self, cases: QuerySet[EvalCase], options: dict[str, Any]) -> list[Score]:
        with _as_bad_input(), ExitStack() as stack:
            # First, so that a path that cannot be written costs no model call.
            report = stack.enter_context(writing(options["junit"])) if options["junit"] else None
            runs = _begin(cases, options["version"], options["model"])
            with _cancelling(runs), Runner() as runner:
                scores = [self._work(run, runner) for run in runs]
            if report:
                report.write(junit_of([score.run for score in scores]))
        return scores

    def _work(self, run: EvalRun, runner: Runner) -> Score:
        model = f", with {run.model}" if run.model else ""
        self._log.write(f"{run.set}, version {run.version.number}{model}")
        told: list[int] = []
        while run.is_running:
            run = abandon(run.pk, run.actor) if runner.is_stuck else advance(run.pk)
            ended = results_of(run).exclude(verdict=Verdict.PENDING)
            for result in ended.exclude(pk__in=told).order_by("pk"):
                told.append(result.pk)
                self._log.write("\n".join(reporting.lines_of(result)))
                self._log.flush()
            started = run.results.filter(verdict=Verdict.PENDING).values_list("replay", flat=True)
            if (replays := list(filter(None, started))) and not work_on(replays, runner):
                time.sleep(IDLE_SECONDS)
        self._log.write(reporting.summary_of(score := score_of(run)))
        return score

    def _conclude(self, scores: list[Score], *, as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps({"runs": list(map(reporting.json_of, scores))}, indent=2))
        if count := sum(score.regressions for score in scores):
            failing = "1 case fails" if count == 1 else f"{count} cases fail"
            raise CommandError(f"{failing}.", returncode=REGRESSION)
        if any(score.conclusion != Conclusion.PASSED for score in scores):
            raise CommandError("Not every case could run.", returncode=INCOMPLETE)


@transaction.atomic
def _begin(cases: QuerySet[EvalCase], version: int | None, model: str) -> list[EvalRun]:
    defaults = {"first_name": "agentops eval", "is_active": False, "password": make_password(None)}
    actor = User.objects.get_or_create(username=ACCOUNT, defaults=defaults)[0]
    sets = EvalSet.objects.filter(pk__in=cases.values("set")).order_by("agent__name", "name")
    return [
        begin(each, find_version(each.agent, version), actor=actor, model=model) for each in sets
    ]


@contextmanager
def _cancelling(runs: list[EvalRun]) -> Iterator[None]:
    """Else a worker would go on with what was interrupted, and spend money on it."""
    with interruptible():
        try:
            yield
        except BaseException:
            for run in runs:
                abandon(run.pk, run.actor)
            raise


@contextmanager
def _as_bad_input() -> Iterator[None]:
    """Exit code 1 is kept for a regression."""
    try:
        yield
    except (CommandError, HomeError, Refused) as error:
        raise CommandError(error, returncode=BAD_INPUT) from None


def _nothing_found(agent: str, set_name: str) -> str:
    agents = Agent.objects.filter(is_draft=False)
    if agent and not agents.filter(name__iexact=agent).exists():
        return str(unknown_agent(agent, suggestion(agent, agents.values_list("name", flat=True))))
    folder = visible(f"evals/{agent or 'AGENT'}/{set_name or 'SET'}/")
    return f"There are no cases in {folder} or in the console."
