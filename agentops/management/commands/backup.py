import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from agentops.backup.archive import is_a_backup
from agentops.backup.earlier import set_aside_if_it_has
from agentops.backup.saving import save
from agentops.management.base import ConsoleCommand
from agentops.management.output import writing
from tools.base.paths import expanded
from tools.base.text import visible

WITH_KEYS = """\
WARNING: THIS FILE HOLDS THE INSTALLATION'S KEYS, and is not encrypted. Whoever can read it can
open every secret, log in as anyone and sign the audit record. --without-keys leaves them out."""
WITHOUT_KEYS = "The keys are NOT in it. A restore needs them, so keep them somewhere else."
NOT_IN_IT = "Not in it: the home's own files (settings, agents, toolkits), and workspaces' files."
KEPT = "The earlier backup has artifacts that this one lacks, so it is kept as {}."


class Command(ConsoleCommand):
    help = "Write the database, artifacts and keys to one file. Work may go on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="an earlier backup there is replaced")
        parser.add_argument("--without-keys", action="store_true", help="leave the keys out")

    def handle(self, *args: Any, file: str, without_keys: bool, **options: Any) -> None:
        _refuse_to_replace(file)
        with writing(file) as out:
            saved = save(out, with_keys=not without_keys)
            out.flush()
            os.fsync(out.fileno())
            kept = set_aside_if_it_has(file, saved.lost_artifacts)
        wrote = f"Wrote {saved.manifest.rows:,} rows to {visible(file)}."
        notes = [wrote, NOT_IN_IT, WITHOUT_KEYS if without_keys else WITH_KEYS]
        if kept:
            notes.append(KEPT.format(visible(str(kept))))
        self.stderr.write("\n".join(notes), style_func=str)
        if lost := saved.lost_artifacts:
            raise CommandError(
                f"The backup lacks the bytes of artifacts that the store no longer has "
                f"({len(lost):,}, such as {lost[0]}). If they expired meanwhile, back up again."
            )


def _refuse_to_replace(name: str) -> None:
    """A slip of the shell's completion could name the database itself, or a key."""
    path = expanded(name)
    if os.path.isfile(path) and path.stat().st_size and not is_a_backup(path):  # noqa: PTH113
        raise CommandError(f"{visible(name)} exists, and is not a backup. Choose another name.")
