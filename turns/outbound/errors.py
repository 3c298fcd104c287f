"""Why a message did not arrive. These texts are logged and shown, so they quote no address."""

import os
import socket
import ssl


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
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = "Its certificate is not trusted, or is for another name."
    elif isinstance(cause, ssl.SSLError):
        why = "It does not speak TLS as expected."
    elif isinstance(cause, socket.gaierror):
        why = "Its name could not be looked up."
    elif isinstance(cause, TimeoutError):
        why = "It did not answer in time."
    elif isinstance(cause, OSError) and cause.errno:
        why = f"{os.strerror(cause.errno)}."
    else:
        why = "It hung up, or its answer made no sense."
    return Outage(f"The server could not be reached. {why}")
