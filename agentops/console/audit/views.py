from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.audit import downloads
from agentops.presenting.audit.entries import entries_of
from agentops.presenting.audit.filters import AuditFilters
from agentops.presenting.downloads import (
    TEXT,
    download,
)
from agentops.presenting.paging import PAGE_SIZE
from agentops.presenting.rules.wording import in_words
from agentops.presenting.turn.timeline import timeline
from approvals.audit import anchor, checkpoints
from approvals.audit.faults import Fault
from approvals.models.user import INSTALLATION_READERS, TEAM_READERS
from turns.audit import why as reasons
from turns.audit.exporting import may_export, public_keys
from turns.audit.search import Cursor, find
from turns.models import Event


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    keys, filters = public_keys(actor=request.user), AuditFilters(request.GET)
    context = {
        "title": _("Audit"),
        "filters": filters,
        "key": keys[0],
        "is_team_reader": bool(request.user.roles & TEAM_READERS),
        "is_installation_reader": bool(request.user.roles & INSTALLATION_READERS),
        **_signing(),
    }
    if filters.is_valid():  # Or else no rows, so that a full list never passes for a filtered one.
        cursor = Cursor.read(request.GET.get("cursor", ""))
        rows, following = find(filters.search(), request.user, cursor, PAGE_SIZE)
        context |= {"entries": entries_of(rows), "older": following and str(following)}
    return render(request, "console/audit/audit.html", context)


def _signing() -> dict[str, Any]:
    try:
        newest = checkpoints.newest(anchor.read())
    except Fault as fault:
        return {"fault": fault}
    return {"signed_at": newest and datetime.fromisoformat(newest.statement["at"])}


@screen("GET")
def why(request: SignedInRequest, key: UUID) -> HttpResponse:
    found = reasons.why(key, request.user)
    wordings = {
        (each.rule.name, each.number): in_words(spec) if found.oversees else ""
        for each in found.rules
        if (spec := each.spec)
    }
    denials = [each.data for each in found.events if each.type == Event.RULE_DENIED]
    context = {
        "title": _("Why did this happen?"),
        **vars(found),
        "rounds": [
            (asked, [(*rule, wordings.get(rule, "")) for rule in asked.terms.rules])
            for asked in found.requests
        ],
        "timeline": timeline(found.events, [found.item], found.requests),
        "denied_by": denials[-1].get("rule_version") if denials else None,
        "result_expired": reasons.has_expired_result(found.item),
        "may_export": may_export(found.turn, request.user),
    }
    return render(request, "console/audit/why.html", context)


@screen("GET")
def download_csv(request: SignedInRequest) -> StreamingHttpResponse:
    return downloads.spreadsheet(request, request.user, AuditFilters(request.GET).search())


@screen("GET")
def download_bundle(request: SignedInRequest, key: UUID) -> StreamingHttpResponse:
    return downloads.bundle(request, request.user, key)


@screen("GET")
def download_heads(request: SignedInRequest) -> StreamingHttpResponse:
    return downloads.heads(request, request.user)


@screen("GET")
def download_keys(request: SignedInRequest) -> HttpResponse:
    text = "".join(f"{key}\n" for key in public_keys(actor=request.user))
    return download(text, "agentops-public-keys.txt", TEXT)
