"""`send_mail`, as the `[mail]` table sets it up."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from tools.base.paths import expanded
from tools.declaration.context import ToolContext
from tools.declaration.errors import ToolError
from tools.declaration.files import File, FileUnavailable
from tools.declaration.tool import AnyTool, tool
from tools.previews.kinds import MailPreview, PdfPreview
from tools.toolkits.mail.catching import catch, is_caught
from tools.toolkits.mail.fields import Address, Addresses, Attachments, Body, Subject
from tools.toolkits.mail.letter import Letter
from tools.toolkits.mail.sending import listed, send
from tools.toolkits.mail.settings import MailToolkitSettings

CATCH_SECONDS = 15
PDFS_DRAWN = 3


def tools(mail: MailToolkitSettings, home: Path) -> list[AnyTool]:
    folder = home / expanded(mail.catch_in) if mail.catch_in else None

    @tool(
        description=_description(mail),
        mode="mutating",
        flows=["external"],
        irreversible=True,
        direct=False,
        summary="Send {to} the mail “{subject}”",  # A subject that came first could feign the rest.
        target="mail to {to}",
        destination=f"{mail.username} {_route(mail)} {mail.sender}",
        timeout=CATCH_SECONDS if folder else 5 * mail.timeout_seconds,
    )
    def send_mail(
        ctx: ToolContext,
        to: Annotated[Addresses, Field(title="To")],
        subject: Annotated[Subject, Field(title="Subject")],
        body: Annotated[Body, Field(title="Text")],
        cc: Annotated[list[Address], Field(title="Copy")] = [],  # noqa: B006
        bcc: Annotated[list[Address], Field(title="Blind copy")] = [],  # noqa: B006
        attachments: Annotated[Attachments, Field(title="Attachments")] = [],  # noqa: B006
    ) -> dict[str, Any]:
        letter = Letter(mail, ctx.idempotency_key, to, cc, bcc, subject, body, attachments)
        try:
            content = letter.as_bytes()
        except FileUnavailable as error:
            raise ToolError(f"The mail was not sent. {error}") from None
        if folder:
            catch(folder, letter, content)
            return _receipt(letter, refused={})
        if refused := send(letter, content, lambda: ctx.cancelled):
            ctx.fall_short(f"Not sent to {listed(refused)}.")
        return _receipt(letter, refused)

    @send_mail.facts
    def sender_and_route(
        to: list[str], cc: list[str], bcc: list[str], attachments: list[File]
    ) -> dict[str, str]:
        # This runs before anyone is asked, and again just before the mail is sent.
        _check_limits(mail, [*to, *cc, *bcc], attachments)
        return {"sender": mail.sender, "route": _route(mail)}

    @send_mail.preview
    def as_it_arrives(
        ctx: ToolContext,
        to: list[str],
        subject: str,
        body: str,
        cc: list[str],
        bcc: list[str],
        attachments: list[File],
    ) -> list[MailPreview | PdfPreview]:
        letter = MailPreview(
            sender=ctx.facts["sender"],
            to=to,
            cc=cc,
            bcc=bcc,
            subject=subject,
            text=body,
            attachments=attachments,
        )
        pdfs = [each for each in attachments if each.media_type == "application/pdf"]
        return [letter, *(PdfPreview(each, title=each.name) for each in pdfs[:PDFS_DRAWN])]

    if folder:  # SMTP has no way to ask what became of a mail, so there an operator must look.

        @send_mail.reconcile
        def find_caught(
            ctx: ToolContext, to: list[str], cc: list[str], bcc: list[str]
        ) -> dict[str, Any] | None:
            letter = Letter(mail, ctx.idempotency_key, to, cc, bcc)
            return _receipt(letter, refused={}) if is_caught(folder, letter) else None

    return [send_mail]


def _description(mail: MailToolkitSettings) -> str:
    limit = f" Recipients must be at: {', '.join(mail.domains)}." if mail.domains else ""
    return (
        f"Send a plain-text mail from {mail.sender}. Give bare addresses, without names.{limit} "
        "If the result lists anyone as refused, say so in your answer: they did not get the mail, "
        "though the others did."
    )


def _route(mail: MailToolkitSettings) -> str:
    if mail.catch_in:
        return f"caught in {mail.catch_in}, and not sent"
    return f"{mail.host}, port {mail.chosen_port}, security {mail.security}"


def _check_limits(mail: MailToolkitSettings, recipients: list[str], files: list[File]) -> None:
    if len(recipients) > mail.max_recipients:
        most = mail.max_recipients
        raise ToolError(f"A mail may have up to {most} recipients (mail.max_recipients).")
    if sum(file.size for file in files) > mail.max_attachment_bytes:
        most = mail.max_attachment_bytes
        raise ToolError(f"Attachments may total {most:,} bytes (mail.max_attachment_bytes).")
    for address in recipients:
        if mail.domains and address.partition("@")[2] not in mail.domains:
            allowed = ", ".join(mail.domains)
            raise ToolError(f"{address} is not at an allowed domain: {allowed} (mail.domains).")


def _receipt(letter: Letter, refused: dict[str, str]) -> dict[str, Any]:
    accepted = [address for address in letter.recipients if address not in refused]
    if letter.mail.catch_in:
        status = f"Caught in {letter.mail.catch_in}. Nothing was sent."
    elif refused:
        status = f"Not sent to {listed(refused)}. The mail server took it for the others."
    else:
        status = "The mail server took it for every recipient."
    return {
        "status": status,
        "message_id": letter.message_id,
        "accepted": accepted,
        "refused": refused,
    }
