"""Root owns /dev/null even without capabilities, and could change its mode for the whole machine.

So root's commands get device files of their own.
"""

import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from django.conf import settings

DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom", "tty")]


def own_devices(stack: ExitStack) -> list[str]:
    """Mounts for bubblewrap. Once it has made them, `stack` may close."""
    if DEVICES[0].stat().st_uid != os.geteuid():
        return []
    for parent in (tempfile.gettempdir(), settings.VAR):
        with suppress(OSError):
            if not os.statvfs(parent).f_flag & os.ST_NODEV:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent)))
                return [part for device in DEVICES for part in _copied(device, folder)]
    return []


def _copied(device: Path, folder: Path) -> list[str]:
    status = device.stat()
    os.mknod(copy := folder / device.name, status.st_mode, status.st_rdev)
    return ["--dev-bind", str(copy), str(device)]
