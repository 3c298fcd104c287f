import os
from argparse import ArgumentParser
from typing import Any

from agentops.demo.folder import make_demo_home
from agentops.home.location import VARIABLE
from agentops.management.base import ConsoleCommand, add_address_arguments
from agentops.management.child import COMMAND
from agentops.management.commands.web import listen


class Command(ConsoleCommand):
    help = "Serve a small shop to try things on. Its home is AGENTOPS_HOME, else ./agentops-demo."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listen(host, port).close()
        environment = {**os.environ, VARIABLE: str(make_demo_home())}
        if environment.pop("DATABASE_URL", ""):
            self.stdout.write("DATABASE_URL is ignored: the demo keeps its data in its own home.")
        self.stdout.write("Starting the demo...")
        self.stdout.flush()
        # Django's settings load once in a process, and ours were made before the home existed.
        command = [*COMMAND, "up", "--demo", f"--host={host}", f"--port={port}"]
        os.execve(command[0], command, environment)
