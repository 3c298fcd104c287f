import os
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connections

from agentops.demo.welcome import open_demo
from agentops.home.loading import publish_home, read_home
from agentops.home.rules import empty_groups, read_rules
from agentops.keys.check import require_keys
from agentops.management.base import ConsoleCommand, add_address_arguments
from agentops.management.commands.web import address, listen
from agentops.management.together import reachable, run_together
from approvals.people.programs import people
from tools.base.settings import LOOPBACK
from turns.notifications.wording import SERVED_AT

NO_USER = """
Nobody can log in yet. In another terminal, with the same home, add the first person:

  agentops adduser NAME --role admin --role staff
"""
EMPTY_GROUP = """
Warning: the group '{}' is empty. Add people in the console, or with `adduser --group`.
"""
NO_NAME = """
Other machines will be refused until agentops.toml names this one: set allowed_hosts or
public_url under [web].
"""


class Command(ConsoleCommand):
    help = "Migrate the database, then run web and worker together. Ctrl+C stops both."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)
        # `agentops demo` starts without a home, and comes back through here once it has made one.
        parser.add_argument("--demo", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        if demo and not settings.DEMO:
            raise CommandError("This is not the demo's home. Run `agentops demo`.")
        agents = read_home(settings.HOME)
        rules = read_rules(settings.HOME, agents)
        listen(host, port).close()
        call_command("migrate", interactive=False, verbosity=0)
        require_keys()
        publish_home(agents, rules, settings.CONFIG.triggers)
        notes = open_demo(f"{address(reachable(host), port)}/admin/") if demo else _advice(host)
        notes += "".join(EMPTY_GROUP.format(name) for name in empty_groups())
        connections.close_all()
        os.environ[SERVED_AT] = address(reachable(host), port)
        run_together(host, port, when_serving=lambda: self._say(notes))

    def _say(self, notes: str) -> None:
        self.stdout.write(f"{notes}\nPress Ctrl+C to stop.")
        self.stdout.flush()


def _advice(host: str) -> str:
    web = settings.CONFIG.web
    advice = "" if host in LOOPBACK or web.allowed_hosts or web.public_url else NO_NAME
    return advice if people().exists() else advice + NO_USER
