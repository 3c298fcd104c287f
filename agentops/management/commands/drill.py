import secrets
import shlex
import sys
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from subprocess import SubprocessError
from typing import Any

from django.core.management import CommandError

from agentops.drill.catalogue import DRILLS, Drill
from agentops.drill.evidence import Evidence
from agentops.drill.report import answers_report, drill_report
from agentops.drill.scratch import scratch_home
from agentops.drill.stage import Stage, staged
from agentops.management.base import ConsoleCommand
from tools.base.errors import suggestion
from tools.base.text import visible

KEPT = """
The scratch home is kept in {home}
Its processes' output is in stack.log. To read the timelines, run this and log in as olga with
the password {password}

  AGENTOPS_HOME={quoted} DATABASE_URL= agentops web"""


class Command(ConsoleCommand):
    help = (
        "Stage crashes and other failures against real processes in a scratch home, and count "
        "the effects. It needs no home, key or network. The exit status is 1 if a drill fails."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="NAME", help="default: every drill")
        parser.add_argument("--list", action="store_true", help="name the drills, and run none")
        parser.add_argument("--keep", action="store_true", help="keep the scratch home")

    def handle(self, *args: Any, names: list[str], keep: bool, **options: Any) -> None:
        drills = [_find(name) for name in dict.fromkeys(names or DRILLS)]
        if options["list"]:
            self._say("\n".join(f"{each.name:22}{each.title}" for each in drills))
            return
        password = secrets.token_hex(8)
        with scratch_home(keep=keep) as home:
            try:
                gathered = self._run(drills, home, password)
                self._sum_up(gathered, keep=keep)
            finally:
                if keep:
                    quoted = shlex.quote(str(home))
                    self._say(KEPT.format(home=home, quoted=quoted, password=password))
        if not all(each.has_passed for each in gathered):
            sys.exit(1)

    def _run(self, drills: list[Drill], home: Path, password: str) -> list[Evidence]:
        self._say(f"Starting a web process, a worker and a scripted model in {home}")
        with ExitStack() as cleanup:
            try:
                stage = cleanup.enter_context(staged(home, password))
            except (AssertionError, OSError, SubprocessError) as error:
                raise CommandError(f"The scratch home did not start. {error}") from None
            return [self._run_one(drill, stage) for drill in drills]

    def _run_one(self, drill: Drill, stage: Stage) -> Evidence:
        began = time.monotonic()
        evidence = drill.run(stage)
        self._say("\n" + drill_report(drill, evidence, time.monotonic() - began, self.style))
        return evidence

    def _sum_up(self, gathered: list[Evidence], *, keep: bool) -> None:
        failed = [each.drill for each in gathered if not each.has_passed]
        self._say(f"\nDrills passed: {len(gathered) - len(failed)} of {len(gathered)}")
        if failed and not keep:
            self._say(f"To look into it: agentops drill --keep {' '.join(failed)}")
        self._say("\n" + answers_report(gathered, self.style))

    def _say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


def _find(name: str) -> Drill:
    if name not in DRILLS:
        hint = suggestion(name, DRILLS) or " `agentops drill --list` names them."
        raise CommandError(f"There is no drill '{visible(name)}'.{hint}", returncode=2)
    return DRILLS[name]
