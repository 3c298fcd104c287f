import re
from dataclasses import dataclass

from tools.base.errors import DeclarationError

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
MOST_CALLS = 10_000


@dataclass(frozen=True)
class Rate:
    """At most this many calls begin in any span of this many seconds."""

    calls: int
    seconds: int

    @classmethod
    def parse(cls, tool: str, text: object) -> "Rate":
        match = re.fullmatch(rf"([0-9]{{1,9}}) ?/ ?({'|'.join(SECONDS)})", str(text))
        if not match or not 0 < int(match[1]) <= MOST_CALLS:
            raise DeclarationError(
                f'The rate of {tool} must be like "10/minute": 1 to {MOST_CALLS:,} calls '
                "a second, minute, hour or day."
            )
        return cls(int(match[1]), SECONDS[match[2]])
