"""Crashing a worker at a named point of a turn."""

import os
import signal
from pathlib import Path

from tools.base.faults import Point

__all__ = ["VARIABLE", "Faults", "Point"]

VARIABLE = "AGENTOPS_TEST_FAULTS"


class Faults:
    """Armed points are files, so that whichever process reaches one first takes it.

    A process follows the folder that `AGENTOPS_TEST_FAULTS` names.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def arm(self, point: Point | str, with_signal: signal.Signals = signal.SIGKILL) -> None:
        """The next worker to reach the point sends itself the signal. SIGSTOP freezes it."""
        self.folder.mkdir(exist_ok=True)
        self._fired(point).unlink(missing_ok=True)
        draft = self.folder / "draft"
        draft.write_text(with_signal.name)
        draft.replace(self.folder / Point(point))

    def disarm(self, point: Point | str) -> bool:
        """Return False if a worker had already taken it."""
        try:
            (self.folder / Point(point)).unlink()
        except FileNotFoundError:
            return False
        return True

    def victim(self, point: Point | str) -> int | None:
        """The process id of the worker that reached the point, once one has."""
        fired = self._fired(point)
        return int(fired.readlink().name) if fired.is_symlink() else None

    def reach(self, point: Point) -> None:
        taken = self.folder / f"{point}.{os.getpid()}"
        try:
            (self.folder / point).rename(taken)
        except FileNotFoundError:
            return
        self._fired(point).symlink_to(str(os.getpid()))  # Appears whole, or not at all.
        os.kill(os.getpid(), signal.Signals[taken.read_text()])

    def _fired(self, point: Point | str) -> Path:
        return self.folder / f"{point}.fired"
