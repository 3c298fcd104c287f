import math
import random
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime

from tools.base import clock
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
        return max(jittered, asked_seconds(retry_after))


def asked_seconds(retry_after: object) -> float:
    """A header's seconds or date will do. A senseless value must not lose the outcome."""
    if isinstance(retry_after, timedelta):
        retry_after = retry_after.total_seconds()
    try:
        seconds = float(str(retry_after))
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(str(retry_after)) - clock.now()).total_seconds()
        except (ValueError, TypeError, OverflowError):
            return 0
    return 0 if math.isnan(seconds) else min(max(seconds, 0), LONGEST_RETRY_AFTER)


DEFAULT_RETRY = Retry()
