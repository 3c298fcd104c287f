from collections.abc import Sequence
from dataclasses import dataclass

from turns.planners.playbook.workspace import CommandResult


@dataclass(frozen=True)
class Check:
    command: str
    ran: CommandResult
    """Without an exit code if it was refused, was interrupted or has yet to end."""
    refusal: str = ""

    @property
    def ending(self) -> str:
        """For a model or a file."""
        if self.refusal:
            return f"did not run. {self.refusal}"
        if self.ran.exit_code is None:
            return "did not run to its end"
        return f"{'timed out, ' if self.ran.timed_out else ''}exit code {self.ran.exit_code}"


def have_failed(checks: Sequence[Check]) -> bool:
    return any(each.ran.exit_code not in (0, None) for each in checks)


def have_ended(checks: Sequence[Check]) -> bool:
    return all(each.ran.exit_code is not None for each in checks)
