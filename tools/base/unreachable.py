"""Why a server could not be reached, in words that quote no address and no credential."""

import os
import socket
import ssl


def why_unreachable(cause: object) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "Its certificate is not trusted, or is for another name."
    if isinstance(cause, ssl.SSLError):
        return "It does not speak TLS as expected."
    if isinstance(cause, socket.gaierror | UnicodeError):
        return "Its name could not be looked up."
    if isinstance(cause, TimeoutError):
        return "It did not answer in time."
    if isinstance(cause, OSError) and cause.errno:
        return f"{os.strerror(cause.errno)}."
    return "It hung up, or its answer made no sense."
