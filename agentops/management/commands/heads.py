from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from agentops.management.base import ConsoleCommand, require_migrated
from agentops.management.output import writing
from tools.base.text import visible
from turns.audit.exporting import export_heads


class Command(ConsoleCommand):
    help = "Write the signed head of every chain, to keep elsewhere for `agentops verify --heads`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", metavar="FILE", required=True)

    def handle(self, *args: Any, out: str, **options: Any) -> None:
        require_migrated()
        with writing(out) as file:
            refused = export_heads(file, actor=None)
        self.stderr.write(f"Wrote the signed heads to {visible(out)}.", style_func=str)
        if refused:
            raise CommandError(
                "\n".join(["These could not be signed further:", *map(str, refused)])
            )
