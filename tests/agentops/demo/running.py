"""`agentops demo` as a new user runs it, known only by what it prints."""

import os
import re
import signal
import subprocess

from agentops.testing import Stack, wait_until
from agentops.testing.client import Client
from agentops.testing.stack import COMMAND, NOT_INHERITED, free_port
from tests.agentops.commands.family import family_of, kill


class RunningDemo:
    def __init__(self, folder, *, program=COMMAND, **environment):
        self.folder, self.home = folder, folder / "agentops-demo"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*program, "demo", f"--port={self.port}"]
        self._environment = environment | {
            name: value
            for name, value in os.environ.items()
            if not name.startswith((*NOT_INHERITED, "PYTHONPATH"))
        }
        self._environment["ANTHROPIC_BASE_URL"] = self.url  # Whatever happens, it stays local.

    def __enter__(self):
        with (self.folder / "demo.log").open("wb") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            wait_until(lambda: "Ctrl+C" in self.printed or self._has_ended, "the demo", seconds=120)
            assert not self._has_ended, self.printed
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._has_ended:
            return
        family = family_of(self.process)
        try:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(60)
        finally:
            kill(family)

    def run_to_its_end(self):
        """For a start that is meant to be refused."""
        options = {"cwd": self.folder, "env": self._environment, "timeout": 60}
        return subprocess.run(self._command, capture_output=True, text=True, **options)

    def add_client(self, name, role):
        """One more person, with an API token."""
        return Client(self.port, Stack(self.home).add_user(name, role).token)

    def log_in(self, page, role):
        """Fill in the login form that a browser's page shows."""
        username, password = self.logins[role]
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Log in", exact=True).click()

    @property
    def printed(self):
        return (self.folder / "demo.log").read_text()

    @property
    def logins(self):
        """Username and password, by role."""
        rows = re.findall(r"(?m)^  ([a-z]+) +(\w+) +(\w+)$", self.printed)
        return {role: (username, password) for role, username, password in rows}

    @property
    def _has_ended(self):
        return self.process.poll() is not None
