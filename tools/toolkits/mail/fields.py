"""What a letter may be made of. Whatever could be read in two ways is refused, never guessed."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

from tools.base.text import is_storable
from tools.declaration.files import File

# Not quotes, % or !, with which a server would route onwards, and not | or /, which some run or
# open. Without ?, no part of an address can be an encoded word.
_ATOM = r"[A-Za-z0-9_+='&#$~^-]+"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_MAILBOX = re.compile(rf"{_ATOM}(\.{_ATOM})*")
# A server completes a name that has no dot, and may take one that ends in digits for an address.
_DOMAIN = re.compile(rf"({_LABEL}\.)+(?=[A-Za-z]){_LABEL}")


def plain_domain(domain: str) -> str:
    if not domain.isascii():  # Its letters could pass for those of another domain.
        raise ValueError("Write an international domain in its ASCII form, which has xn-- in it")
    if len(domain) > 253 or not _DOMAIN.fullmatch(domain):
        raise ValueError("Give a whole domain, like example.com")
    return domain.lower()


def plain_address(address: str) -> str:
    mailbox, _at, domain = address.partition("@")
    is_plain = _MAILBOX.fullmatch(mailbox) and (_DOMAIN.fullmatch(domain) or not domain.isascii())
    if not is_plain or len(mailbox) > 64:
        raise ValueError("Give one plain address, like ana@example.com, with no name or brackets")
    return f"{mailbox}@{plain_domain(domain)}"


def header_text(text: str) -> str:
    if any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in text):
        raise ValueError("A mail header cannot hold a line break or another control character")
    if "=?" in text:
        raise ValueError("A mail header cannot hold =?, as mail programs decode what follows it")
    return text.strip()


class _Listed(list[str]):
    """Reads as a list of people in a summary, and is a plain list everywhere else."""

    def __str__(self) -> str:
        first, others = ", ".join(self[:2]), len(self[2:])
        return f"{first} and {others} more" if others else first


def _listed(addresses: list[str]) -> list[str]:
    return _Listed(addresses)


def _subject(subject: str) -> str:
    if not (subject := header_text(subject)):
        raise ValueError("Give the mail a subject")
    return subject


def _body(body: str) -> str:
    if not is_storable(body):
        raise ValueError("The text cannot hold a NUL character")
    return re.sub(r"\r\n?", "\n", body)  # Now, so that the reviewer sees the lines that are sent.


def _attachment(file: File) -> File:
    header_text(file.name)
    return file


Domain = Annotated[str, AfterValidator(plain_domain)]
Address = Annotated[str, Field(max_length=254), AfterValidator(plain_address)]
Addresses = Annotated[list[Address], Field(min_length=1), AfterValidator(_listed)]
Subject = Annotated[str, Field(max_length=255), AfterValidator(_subject)]
Body = Annotated[str, AfterValidator(_body)]
Attachment = Annotated[File, AfterValidator(_attachment)]
Attachments = Annotated[list[Attachment], Field(max_length=20)]
