import codecs
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from agentops.home.location import find_home
from agentops.home.signing import FILE_NAME, SigningKeys
from agentops.management.base import ConsoleCommand, require_migrated
from approvals.audit import anchor, keys, lines
from approvals.audit.faults import Fault
from tools.base.database import snapshot
from tools.base.paths import expanded
from tools.base.text import visible
from turns.audit.exporting import BUNDLE, HEADS
from turns.audit.verifying import Tally, check_database, check_kept_heads

LONGEST_KEY_FILE = 100_000


class Command(ConsoleCommand):
    help = "Check the audit record in the database, or an exported file. Exit 1 on any fault."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", nargs="?", help="a bundle, or kept heads")
        parser.add_argument(
            "--public-key",
            metavar="KEY",
            action="append",
            help="a key to trust in place of the home's, or a file of them; may be repeated",
        )
        parser.add_argument(
            "--heads", metavar="FILE", help="also check the database against heads kept elsewhere"
        )

    def handle(self, *args: Any, file: str | None, heads: str | None, **options: Any) -> None:
        trusted = [key for each in options["public_key"] or [] for key in _keys_in(each)]
        if file is None:
            self._check_database(trusted or settings.SIGNING_KEYS.trusted(), heads)
        elif heads is None:
            self._check_file(file, trusted or _keys_of_home())
        else:
            raise CommandError("--heads checks the database, so leave out the other file.")

    def _check_file(self, name: str, trusted: list[str]) -> None:
        kinds: Counter[str] = Counter()
        about = "the heads of all chains"
        for line in _read(name, trusted):
            kinds[line["kind"]] += 1
            if line["line"] == 1:
                signed = f"Signed at {line['at']} with {line['key']}"
            elif line["kind"] == "turn":
                about = f"turn {line['id']}"
        events = f", with {kinds['event']:,} events" if kinds[BUNDLE] else ""
        self.stdout.write(f"Intact: {about}{events}.\n{signed}")

    def _check_database(self, trusted: list[str], heads: str | None) -> None:
        require_migrated()
        if heads is not None and next(_read(heads, trusted))["kind"] != HEADS:
            raise CommandError(f"{visible(heads)} is a bundle. `agentops heads` writes the heads.")
        tally, count, anchored = Tally(), 0, anchor.read()
        with snapshot():
            kept = check_kept_heads(() if heads is None else _read(heads, trusted))
            for faults in (kept, check_database(trusted, anchored, tally)):
                for fault in faults:
                    count += 1
                    self.stdout.write(str(fault))
        if count:
            raise CommandError(f"The audit record is damaged. Faults: {count:,}.")
        self.stdout.write(
            f"Intact. Turns: {tally.turns:,}. Events: {tally.events:,}. "
            f"Trail entries: {tally.entries:,}. Checkpoints: {tally.checkpoints:,}."
        )
        if tally.unsigned:
            self.stdout.write(
                f"Not signed yet, and so not proven: {tally.unsigned:,}. "
                "A worker signs them within seconds, and `agentops sign` at once."
            )


def _read(name: str, trusted: list[str]) -> Iterator[lines.Line]:
    try:
        with expanded(name).open("rb") as file:
            yield from lines.read(file, trusted)
    except OSError as error:
        raise CommandError(f"Cannot read {visible(name)}: {error.strerror}.") from None
    except Fault as fault:
        raise CommandError(f"{visible(name)}, {fault}") from None


def _keys_of_home() -> list[str]:
    home = SigningKeys(find_home() / "var" / FILE_NAME)
    if not home.exists:
        raise CommandError(
            "There is no home here whose key could check this. Give --public-key, with what "
            "`agentops signing-key` prints where the file was made."
        )
    return home.trusted()


def _keys_in(given: str) -> list[str]:
    """What was given is never quoted, as it may be a private key by mistake."""
    text = given.strip()
    try:
        if not text.startswith(keys.PUBLIC_PREFIX):
            with expanded(given).open("rb") as file:
                raw = file.read(LONGEST_KEY_FILE)
            text = raw.decode("utf-16" if raw.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig")
        return [keys.public_key(each) for each in text.replace(",", " ").split() or [""]]
    except OSError as error:
        cause = f"It is no key, and cannot be read as a file: {error.strerror}."
    except ValueError:
        cause = "It holds something else."
    raise CommandError(
        f"--public-key takes what `agentops signing-key` prints ({keys.PUBLIC_PREFIX} and 44 "
        f"characters), or a file of that. {cause}"
    )
