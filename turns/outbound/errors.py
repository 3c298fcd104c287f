"""Why a message did not arrive. These texts are logged and shown, so they quote no address."""

from tools.base.unreachable import why_unreachable


class Undelivered(Exception):
    """This message may get through later."""

    def __init__(self, message: str, *, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Outage(Undelivered):
    """No message would get through to this receiver now."""


class Unacceptable(Undelivered):
    """Sending the same again would not help."""


def unreachable(cause: object) -> Outage:
    return Outage(f"The server could not be reached. {why_unreachable(cause)}")
