"""A connection to a mail server: secured, logged in and ready for a letter."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tools.base.credentials import MissingCredential, read_credential
from tools.base.text import shorten, visible
from tools.base.unreachable import why_unreachable
from tools.smtp.answers import Smtp, SmtpOverTls
from tools.smtp.settings import MailSettings

FAREWELL_SECONDS = 2


class ServerTrouble(Exception):
    """The message says what went wrong, and holds no password."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.is_lasting = 500 <= code < 600


@contextmanager
def connected(server: MailSettings, timeout: float) -> Iterator[smtplib.SMTP]:
    """Errors of SMTP and of the network leave as ServerTrouble, those of the block too."""
    with _explained():
        password = _password(server)
        smtp = _open(server, timeout)
        try:
            if server.security == "starttls":
                smtp.starttls(context=ssl.create_default_context())
            smtp.ehlo_or_helo_if_needed()
            if server.username:
                smtp.login(server.username, password)
            yield smtp
            _take_leave(smtp)
        finally:
            with suppress(OSError):  # It must not hide what became of the letter.
                smtp.close()


def reply(code: int, words: bytes | str) -> str:
    """What the server said, as one short line."""
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f"{code} {shorten(visible(' '.join(text.split())), 200)}"


def answer(code: int, words: bytes | str) -> str:
    return f"The mail server answered: {reply(code, words)}"


def _password(server: MailSettings) -> str:
    if not server.username:
        return ""
    return read_credential("mail password", server.password_env, server.password_file)


def _open(server: MailSettings, timeout: float) -> smtplib.SMTP:
    host, port = server.host, server.chosen_port
    name = server.sender_domain  # Else smtplib asks the DNS for this machine's, which can hang.
    if server.security == "tls":
        context = ssl.create_default_context()
        return SmtpOverTls(host, port, name, timeout=timeout, context=context)
    return Smtp(host, port, name, timeout=timeout)


def _take_leave(smtp: smtplib.SMTP) -> None:
    with suppress(OSError):  # The letter has been accepted, and must not be sent again.
        if smtp.sock:
            smtp.sock.settimeout(FAREWELL_SECONDS)
            smtp.quit()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MissingCredential as missing:
        raise ServerTrouble(str(missing)) from None
    except smtplib.SMTPAuthenticationError as error:  # Its words could repeat the password.
        message = f"The mail server refused the user or the password ({error.smtp_code})."
        raise ServerTrouble(message, error.smtp_code) from None
    except smtplib.SMTPResponseException as error:
        raise ServerTrouble(answer(error.smtp_code, error.smtp_error), error.smtp_code) from None
    except (OSError, UnicodeError) as error:
        # A plain SMTPException says that we know none of the server's ways to log in.
        if type(error) in (smtplib.SMTPNotSupportedError, smtplib.SMTPException):
            raise ServerTrouble(f"The mail server does not fit these settings. {error}") from None
        why = why_unreachable(error.__context__ or error)
        raise ServerTrouble(f"The mail server could not be reached. {why}") from None
