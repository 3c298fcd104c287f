"""Outside text, made unable to steer a terminal."""

import re

from tools.base.secrets import masked
from tools.base.text import shorten, visible

# Controls, which begin every escape sequence, and the marks that reorder a line. Joiners and
# the like stay, as emoji and many scripts need them.
_STEERING = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def inert(text: str) -> str:
    return _STEERING.sub(lambda found: visible(found[0]), masked(text).replace("\r\n", "\n"))


def one_line(text: str, length: int = 300) -> str:
    """So that it cannot pass for a line of ours."""
    return shorten(" ".join(inert(text).split()), length)
