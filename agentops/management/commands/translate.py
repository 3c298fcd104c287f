import os
import re
import shutil
import subprocess
import tempfile
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.core.management.commands.makemessages import check_programs
from django.utils.translation import to_locale

from agentops.management.base import ConsoleCommand

PACKAGES = ("agentops", "turns", "approvals", "tools")


class Command(ConsoleCommand):
    help = (
        "Write or update a language's catalogue in the home's locale/, and compile what is "
        "translated in it. It needs GNU gettext."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("locale", metavar="LANGUAGE", type=_locale, help="like de, or pt-BR")

    def handle(self, *args: Any, locale: str, **options: Any) -> None:
        check_programs("msgfmt")
        catalogue = Path(settings.LOCALE_PATHS[0], locale, "LC_MESSAGES", "django.po")
        with _in_a_copy_of_the_source():
            call_command("makemessages", locale=[locale], add_location="file", verbosity=0)
        done, in_all = _compile(catalogue)
        self.stdout.write(f"{catalogue}: {done:,} of {in_all:,} strings are translated.")
        self.stdout.write(
            "Restart the console to use them."
            if done
            else "Fill in each msgstr, then run this command again."
        )


def _locale(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,4}){0,2}", text):
        raise ArgumentTypeError("use a language's code, like de or pt-BR")
    return to_locale(text.replace("_", "-"))


@contextmanager
def _in_a_copy_of_the_source() -> Iterator[None]:
    """makemessages writes beside each template, and an installed package may be read-only."""
    skipped = shutil.ignore_patterns("__pycache__", "migrations", "static", "templates")
    with tempfile.TemporaryDirectory(prefix="agentops-") as scratch, chdir(scratch):
        for name in PACKAGES:
            shutil.copytree(import_module(name).__path__[0], name, ignore=skipped)
        shutil.copytree(settings.TEMPLATES_FOLDER, "templates")
        for folder, _, _ in os.walk("."):  # The copy of a read-only folder is read-only.
            Path(folder).chmod(0o700)
        yield


def _compile(catalogue: Path) -> tuple[int, int]:
    """A language is offered once it has a compiled file, so an empty or faulty one gets none."""
    compiled, draft = catalogue.with_suffix(".mo"), catalogue.with_suffix(".draft")
    command = ["msgfmt", "--check-format", "--statistics", "-o", str(draft), str(catalogue)]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    try:
        if ran.returncode:
            raise CommandError(f"Mend the catalogue, and run this again.\n{ran.stderr.strip()}")
        counts = [int(each) for each in re.findall(r"\d+", ran.stderr.splitlines()[-1])]
        if counts[0]:
            draft.replace(compiled)
        else:
            compiled.unlink(missing_ok=True)
    finally:
        draft.unlink(missing_ok=True)
    return counts[0], sum(counts)
