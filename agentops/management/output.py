"""Writing a command's file whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.management import CommandError

from agentops.management.interrupting import interruptible
from tools.base.paths import expanded
from tools.base.text import visible


@contextmanager
def writing(name: str) -> Iterator[IO[bytes]]:
    """A failure leaves an earlier file of that name as it was, which matters for evidence."""
    path = expanded(name)
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            with path.open("wb") as target, tempfile.TemporaryFile() as spool:
                yield spool
                spool.seek(0)
                shutil.copyfileobj(spool, target)
            return
        path = path.resolve()
        with (
            interruptible(),  # A backup's draft holds the keys, so it must not be left behind.
            tempfile.TemporaryDirectory(dir=path.parent, prefix=".agentops-") as folder,
        ):
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
    except OSError as error:
        raise CommandError(f"Cannot write {visible(name)}: {error.strerror}.") from None
