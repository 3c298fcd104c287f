import shlex
import shutil
import sysconfig
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

import agentops.home
from agentops.management.base import ConsoleCommand
from agentops.management.scaffold import GITIGNORE, write_home
from tools.base.paths import expanded

STARTER = Path(agentops.home.__file__).parent / "starter"
NEXT_STEPS = """
To test it, run `pytest` there. That needs: pip install 'agentops-console[testing]'

Next, add two people, since nobody approves their own request, and start it:

  export AGENTOPS_HOME={home}
  {agentops} migrate
  {agentops} adduser alex --role staff --role operator --role admin
  {agentops} adduser robin --role reviewer
  {agentops} up"""


class Command(ConsoleCommand):
    help = "Write a starter home: settings, a toolkit with a playbook, an agent and tests."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", help="made if it is missing")

    def handle(self, *args: Any, folder: str, **options: Any) -> None:
        if not folder:
            raise CommandError("DIR is empty. Name a folder, or . for the current one.")
        home = expanded(folder).absolute()
        written = write_home(home, STARTER)
        self.stdout.write(f"Wrote a starter home in {home}:\n\n")
        for name in written:
            self.stdout.write(f"  {name}")
        if GITIGNORE not in written:
            self.stdout.write("\nAdd var/ to your .gitignore: it will hold the secret key.")
        self.stdout.write(NEXT_STEPS.format(home=shlex.quote(str(home)), agentops=_program()))


def _program() -> str:
    """What to type: a virtual environment that was never activated is not on the PATH."""
    installed = shutil.which("agentops", path=sysconfig.get_path("scripts"))
    return shlex.quote(installed) if installed and not shutil.which("agentops") else "agentops"
