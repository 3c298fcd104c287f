import math
import random
from dataclasses import dataclass

from tools.base.errors import DeclarationError

LONGEST_RETRY_AFTER = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Retry:
    """How often, and how soon, a call that did nothing is made again."""

    attempts: int = 5
    """In all, the first included."""
    first_seconds: float = 2
    longest_seconds: float = 300
    factor: float = 2

    def __post_init__(self) -> None:
        if not (self.attempts >= 1 and self.factor >= 1):
            raise DeclarationError("A Retry needs attempts and a factor of at least 1.")
        if not 0 <= self.first_seconds <= self.longest_seconds <= LONGEST_RETRY_AFTER:
            raise DeclarationError("A Retry needs 0 <= first_seconds <= longest_seconds <= a day.")

    def delay(self, failures: int, retry_after: object = None) -> float:
        """Seconds until the next attempt: jittered, and never sooner than the service asked."""
        try:
            ceiling = min(self.longest_seconds, self.first_seconds * self.factor ** (failures - 1))
        except OverflowError:
            ceiling = self.longest_seconds
        jittered = random.uniform(ceiling / 2, ceiling)
        return max(jittered, _seconds(retry_after))


def _seconds(retry_after: object) -> float:
    """Accept a header's text too. A value that makes no sense must not lose the outcome."""
    try:
        seconds = float(str(retry_after))
    except ValueError:
        return 0
    return 0 if math.isnan(seconds) else min(seconds, LONGEST_RETRY_AFTER)


DEFAULT_RETRY = Retry()
