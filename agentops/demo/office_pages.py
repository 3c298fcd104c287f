"""The Office page: where the proposal and the report start, and the mail that the demo caught."""

import email
import email.policy
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from agentops.console.site import site
from agentops.demo.folder import has_documents_extra
from agentops.presenting.downloads import download
from turns.planners.playbook.declaration import loaded_playbooks

MOST_SHOWN = 50


@dataclass(frozen=True)
class Caught:
    key: str
    at: datetime
    to: str
    subject: str
    body: str
    attachments: list[tuple[str, bytes]]

    @classmethod
    def of(cls, path: Path) -> "Caught":
        mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        body = mail.get_body(("plain",))
        return cls(
            path.stem,
            datetime.fromtimestamp(path.stat().st_mtime, UTC),
            str(mail["To"] or ""),
            str(mail["Subject"] or ""),
            body.get_content() if body else "",
            [
                (part.get_filename(""), content)
                for part in mail.iter_attachments()
                if isinstance(content := part.get_payload(decode=True), bytes)
            ],
        )


@require_safe
def office(request: HttpRequest) -> HttpResponse:
    briefings = (settings.HOME / "office" / "briefings").glob("*.md")
    context = {
        "title": _("Shop"),
        "has_playbooks": {"proposal", "document_report"} <= set(loaded_playbooks),
        "has_extra": has_documents_extra(),
        "briefings": sorted(each.name for each in briefings),
        "mails": [Caught.of(each) for each in _caught()[:MOST_SHOWN]],
    }
    return render(request, "demo/office.html", site.each_context(request) | context)


@require_safe
def attachment(request: HttpRequest, key: str, number: int) -> HttpResponse:
    for path in (each for each in _caught() if each.stem == key):
        for name, content in Caught.of(path).attachments[number : number + 1]:
            return download(content, name)
    raise Http404(_("There is no such attachment."))


def _caught() -> list[Path]:
    """Newest first."""
    found: list[Path] = list((settings.HOME / "var" / "mail").glob("*.eml"))
    return sorted(found, key=lambda each: each.stat().st_mtime, reverse=True)
