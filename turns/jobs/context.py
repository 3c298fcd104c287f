from dataclasses import dataclass, field
from typing import Any


@dataclass
class JobContext:
    """The first argument of a job's handler."""

    job_id: str
    attempt: int
    done: int = 0
    """Progress survives a restart, so a handler can go on from where it was."""
    total: int | None = None
    report: list[dict[str, Any]] = field(default_factory=list)

    def add_row(self, total: int, **row: Any) -> None:
        """Report on one more thing. The rows count as the progress."""
        self.report.append(row)
        self.progress(len(self.report), total)

    def progress(self, done: int, total: int | None = None) -> None:
        self.done, self.total = max(0, int(done)), None if total is None else max(0, int(total))
