from datetime import UTC, datetime, timedelta
from pathlib import Path

VARIABLE = "AGENTOPS_TEST_CLOCK"


class MovableClock:
    """Real time plus an offset. The offset is in a file, so that many processes can share it.

    A process follows the file that `AGENTOPS_TEST_CLOCK` names. Leases keep to real time.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def now(self) -> datetime:
        return datetime.now(UTC) + self.offset

    def advance(self, **duration: float) -> None:
        """Move forward, as in `advance(hours=24)`."""
        draft = self.path.with_suffix(".new")
        draft.write_text(str((self.offset + timedelta(**duration)).total_seconds()))
        draft.replace(self.path)

    @property
    def offset(self) -> timedelta:
        try:
            return timedelta(seconds=float(self.path.read_text()))
        except FileNotFoundError:
            return timedelta()
