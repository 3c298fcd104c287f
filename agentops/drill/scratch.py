"""A folder that is gone afterwards, however the drill is stopped."""

import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentops.management.interrupting import ENDINGS, ignore, interruptible

STOPS = (signal.SIGINT, *ENDINGS)


@contextmanager
def scratch_home(*, keep: bool) -> Iterator[Path]:
    with interruptible(STOPS):
        home = Path(tempfile.mkdtemp(prefix="agentops-drill-")).resolve()
        try:
            yield home
        finally:
            ignore(STOPS)
            if not keep:
                shutil.rmtree(home, ignore_errors=True)
