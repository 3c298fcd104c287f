"""`agentops drill` in a process of its own, with a temporary folder that only it uses."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from agentops.demo.folder import TEMPLATE
from agentops.testing.stack import COMMAND

# The real program, but for the folder from which it fills its scratch home.
WITH_TEMPLATE = """
import pathlib, sys
from agentops import cli

def run(arguments, run=cli._run):
    import django
    django.setup()
    from agentops.drill import stage
    stage.TEMPLATE = pathlib.Path({template!r})
    run(arguments)

cli._run = run
cli.main()
"""


class Drilling:
    def __init__(self, folder, *, program=COMMAND, **environment):
        self.program, self.log = program, folder / "drill.log"
        self.cwd, self.scratch, self._template = (folder / n for n in ("cwd", "tmp", "template"))
        self.cwd.mkdir()
        self.scratch.mkdir()
        inherited = {name: each for name, each in os.environ.items() if name != "PYTHONPATH"}
        self._environment = inherited | {"TMPDIR": str(self.scratch)} | environment

    def sabotage(self, *snippets):
        """Add a toolkit, which every process of the drill runs as it starts."""
        shutil.copytree(TEMPLATE, self._template)
        (self._template / "toolkits" / "sabotage.py").write_text("\n".join(snippets))
        script = WITH_TEMPLATE.format(template=str(self._template))
        self.program = [sys.executable, "-P", "-c", script]

    @contextmanager
    def started(self, *arguments):
        with self.log.open("wb") as log:
            process = subprocess.Popen(
                [*self.program, "drill", *arguments],
                cwd=self.cwd,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell has what it starts with & ignore Ctrl+C, and so would this child.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            print(self.printed)

    def run(self, *arguments):
        """Return the exit status."""
        with self.started(*arguments) as process:
            return process.wait()

    @property
    def printed(self):
        return self.log.read_text()

    @property
    def words(self):
        """What it printed, however the lines were wrapped."""
        return " ".join(self.printed.split())

    @property
    def marks(self):
        found = re.findall(r"(?m)^(PASS|FAIL)  ([\w-]+):", self.printed)
        return {name: mark for mark, name in found}

    @property
    def answers(self):
        found = re.findall(r"(?m)^  .+\? ([A-Z ]+)$", self.printed)
        return dict(zip(["pause", "action", "resume", "approval"], found, strict=True))

    @property
    def left_behind(self):
        return list(self.scratch.iterdir())
