"""One mail, and the bytes that carry it. Its parts have passed the checks in `fields`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, formataddr

from tools.base import clock
from tools.declaration.files import File
from tools.toolkits.mail.settings import MailToolkitSettings

# We fold our own headers. The library would parse them again, and can lose or add a space.
AS_WRITTEN = policy.SMTP.clone(refold_source="none", cte_type="7bit")


@dataclass(frozen=True)
class Letter:
    mail: MailToolkitSettings
    key: str
    to: Sequence[str]
    cc: Sequence[str]
    bcc: Sequence[str]
    subject: str = ""
    body: str = ""
    attachments: Sequence[File] = ()

    @property
    def message_id(self) -> str:
        """The same for every attempt, so that a person can look for it in the server's log."""
        return f"<{self.key}@{self.mail.sender_domain}>"

    @property
    def recipients(self) -> list[str]:
        return list(dict.fromkeys([*self.to, *self.cc, *self.bcc]))

    def as_bytes(self) -> bytes:
        """ASCII lines that end in CRLF. Blind copies are named only to the server, not here."""
        message = EmailMessage(AS_WRITTEN)
        message.set_raw("From", formataddr((self.mail.sender_name, self.mail.sender_address)))
        message.set_raw("To", ",\n ".join(self.to))
        if self.cc:
            message.set_raw("Cc", ",\n ".join(self.cc))
        message.set_raw("Subject", _encoded(self.subject))
        message.set_raw("Date", format_datetime(clock.now()))
        message.set_raw("Message-ID", self.message_id)
        message.set_content(self.body, cte="quoted-printable")
        for file in self.attachments:
            _attach(message, file)
        return message.as_bytes()


def _encoded(subject: str) -> str:
    return subject if subject.isascii() else Header(subject, "utf-8", 75, "Subject").encode()


def _attach(message: EmailMessage, file: File) -> None:
    # A message/* or multipart/* part may not be encoded, and servers could then change its bytes.
    is_opaque = re.fullmatch(r"(?!message/|multipart/)[\w.+-]+/[\w.+-]+", file.media_type, re.A)
    kind, subtype = (file.media_type if is_opaque else "application/octet-stream").split("/")
    content = file.read()
    charset = {"charset": "utf-8"} if kind == "text" and _is_utf8(content) else {}
    message.add_attachment(content, kind, subtype, filename=file.name, params=charset)


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True
