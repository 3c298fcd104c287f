import logging
import traceback
from collections.abc import Callable

from tools.declaration.runner import Runner
from turns.outbound.errors import Outage, Undelivered

logger = logging.getLogger(__name__)


def within_time(send: Callable[[], None], seconds: float) -> Undelivered | None:
    """A socket's timeout starts anew with each byte, so the whole attempt has one of its own."""
    with Runner() as runner:
        ending = runner.run(send, timeout=seconds)
    if ending.timed_out or isinstance(ending.error, TimeoutError):
        return Outage(f"The server did not answer within {seconds:g} seconds.")
    if ending.error is None or isinstance(ending.error, Undelivered):
        return ending.error
    # Not its message, which might quote a secret URL.
    logger.error("A sender broke:\n%s", "".join(traceback.format_tb(ending.error.__traceback__)))
    return Undelivered(f"Sending failed with {type(ending.error).__name__}.")
