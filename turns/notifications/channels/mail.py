"""Plain text by SMTP, to one person."""

import smtplib
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from approvals.people.locality import NEUTRAL, Locality
from tools.base.text import shorten
from tools.smtp.connecting import ServerTrouble, answer, connected
from tools.smtp.settings import MailSettings
from turns.notifications.channels.inert import unlinked
from turns.notifications.wording import Message, link
from turns.outbound.errors import Outage, Unacceptable, Undelivered

MOST_ENTRIES = 20


def send(server: MailSettings, address: str, message: Message, reader: Locality = NEUTRAL) -> None:
    with reader.applied():
        letter = _letter(server, address, message)
    try:
        with connected(server, settings.NOTIFICATIONS.timeout_seconds) as smtp:
            _hand_over(smtp, letter)
    except ServerTrouble as trouble:
        raise Outage(str(trouble)) from None


def _hand_over(smtp: smtplib.SMTP, letter: EmailMessage) -> None:
    """What goes wrong here is about this letter, and holds up nobody else's."""
    try:
        smtp.send_message(letter)
        return
    except smtplib.SMTPRecipientsRefused as error:
        [(code, words)] = error.recipients.values()
        why = answer(code, words)
    except smtplib.SMTPDataError as error:
        code, why = error.smtp_code, answer(error.smtp_code, error.smtp_error)
    except smtplib.SMTPNotSupportedError:
        code, why = 553, "The mail server takes only ASCII addresses."
    raise Unacceptable(why) if code >= 500 else Undelivered(why)


def _letter(server: MailSettings, address: str, message: Message) -> EmailMessage:
    letter = EmailMessage()
    try:
        name, _at, domain = address.rpartition("@")
        letter["To"] = Address(addr_spec=f"{name}@{domain.encode('idna').decode()}")
    except (ValueError, IndexError, MessageError):
        raise Unacceptable("This person's email address is not valid.") from None
    letter["From"] = server.sender
    letter["Subject"] = _subject(message)
    letter["Date"] = format_datetime(message.created_at)
    letter["Message-ID"] = f"<{message.id}@{server.sender_domain}>"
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
