"""Plain text by SMTP, to one person."""

import smtplib
import ssl
from contextlib import closing, suppress
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from approvals.people.locality import NEUTRAL, Locality
from tools.base.text import shorten, visible
from turns.notifications.channels.credentials import read_secret
from turns.notifications.channels.errors import Outage, Unacceptable, Undelivered, unreachable
from turns.notifications.channels.inert import unlinked
from turns.notifications.settings import USUAL_PORTS, MailSettings
from turns.notifications.wording import Message, link

MOST_ENTRIES = 20


def send(server: MailSettings, address: str, message: Message, reader: Locality = NEUTRAL) -> None:
    with reader.applied():
        letter = _letter(server.sender, address, message)
    password = ""
    if server.user:
        password = read_secret("mail password", server.password_env, server.password_file)
    try:
        with closing(_connect(server)) as smtp:
            if server.security == "starttls":
                smtp.starttls(context=ssl.create_default_context())
            if server.user:
                smtp.login(server.user, password)
            _hand_over(smtp, letter)
            with suppress(OSError):  # It has been accepted, and must not be sent again.
                smtp.quit()
    except smtplib.SMTPAuthenticationError:
        raise Outage("The mail server refused the user or the password.") from None
    except smtplib.SMTPNotSupportedError as error:
        raise Outage(f"The mail server does not fit these settings. {error}") from None
    except smtplib.SMTPResponseException as error:
        raise Outage(_answer(error.smtp_code, error.smtp_error)) from None
    except OSError as error:
        raise unreachable(error.__context__ or error) from None


def _connect(server: MailSettings) -> smtplib.SMTP:
    port = server.port or USUAL_PORTS[server.security]
    timeout = settings.NOTIFICATIONS.timeout_seconds
    name = _domain(server.sender)  # Else smtplib asks the DNS for this machine's, which can hang.
    if server.security == "tls":
        context = ssl.create_default_context()
        return smtplib.SMTP_SSL(server.host, port, name, timeout=timeout, context=context)
    return smtplib.SMTP(server.host, port, name, timeout=timeout)


def _hand_over(smtp: smtplib.SMTP, letter: EmailMessage) -> None:
    """What goes wrong here is about this letter, and holds up nobody else's."""
    try:
        smtp.send_message(letter)
        return
    except smtplib.SMTPRecipientsRefused as error:
        [(code, words)] = error.recipients.values()
        answer = _answer(code, words)
    except smtplib.SMTPDataError as error:
        code, answer = error.smtp_code, _answer(error.smtp_code, error.smtp_error)
    except smtplib.SMTPNotSupportedError:
        code, answer = 553, "The mail server takes only ASCII addresses."
    raise Unacceptable(answer) if code >= 500 else Undelivered(answer)


def _answer(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f"The mail server answered: {code} {shorten(visible(' '.join(text.split())), 200)}"


def _letter(sender: str, address: str, message: Message) -> EmailMessage:
    letter = EmailMessage()
    try:
        name, _at, domain = address.rpartition("@")
        letter["To"] = Address(addr_spec=f"{name}@{domain.encode('idna').decode()}")
    except (ValueError, IndexError, MessageError):
        raise Unacceptable("This person's email address is not valid.") from None
    letter["From"] = sender
    letter["Subject"] = _subject(message)
    letter["Date"] = format_datetime(message.created_at)
    letter["Message-ID"] = f"<{message.id}@{_domain(sender)}>"
    letter["Auto-Submitted"] = "auto-generated"
    letter.set_content(_body(message), cte="quoted-printable")
    return letter


def _body(message: Message) -> str:
    parts = [
        f"{each.headline}: {unlinked(each.summary)}\n{unlinked(each.detail)}\n{each.url}"
        for each in message.entries[:MOST_ENTRIES]
    ]
    if more := len(message.entries[MOST_ENTRIES:]):
        rest = ngettext("And %(count)s more:", "And %(count)s more:", more) % {"count": more}
        parts.append(f"{rest}\n{link('index')}")
    footer = [
        "-- ",
        _("AgentOps Console. A link only opens a page, and decides nothing."),
        _("Choose which mail you get: %(url)s") % {"url": link("notifications")},
    ]
    return "\n\n".join([*parts, "\n".join(footer)])


def _subject(message: Message) -> str:
    first, *others = message.entries
    subject = message.about if others else f"{first.headline}: {unlinked(first.summary)}"
    # `=?` begins an encoded word, which would be decoded, and can spell a line break.
    return shorten(f"[AgentOps] {subject}".replace("=?", "= ?"), 150)


def _domain(sender: str) -> str:
    return parseaddr(sender)[1].rpartition("@")[2]
