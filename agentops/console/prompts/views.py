import json
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agentops.console.prompts import parts
from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.downloads import download
from tools.base.errors import NotFound
from turns.actions.prompts import PromptRecord, read_prompt
from turns.context.sent import Sent

PARTS_A_PAGE = 40
CHARACTERS_A_PAGE = 60_000


@screen("GET")
def show(request: SignedInRequest, key: UUID) -> HttpResponse:
    record = _record(request, key)
    context: dict[str, Any] = {
        "title": _("What the model was sent"),
        "record": record,
        "item": record.item,
        "turn": record.item.turn,
        "kept_from": _kept_from(record),
    }
    if record.sent:
        name = request.GET.get("part", "")
        context |= _whole(request, record.sent, name) if name else _readable(request, record.sent)
    return render(request, "console/prompts/prompt.html", context)


@screen("GET")
def download_body(request: SignedInRequest, key: UUID) -> HttpResponse:
    record = _record(request, key)
    if record.sent is None or record.attempt is None:
        raise NotFound(str(record.not_kept.label) if record.not_kept else "")
    item, content = record.item, json.dumps(record.sent.body, indent=2).encode()
    name = f"prompt-{item.turn.reference}-{item.ordinal}-{record.attempt.number}.json"
    return download(content, name, "application/json")


def _record(request: SignedInRequest, key: UUID) -> PromptRecord:
    asked = request.GET.get("attempt", "")
    number = int(asked) if asked.isdecimal() and len(asked) < 10 else 0
    return read_prompt(key, actor=request.user, attempt=number if asked else None)


def _readable(request: SignedInRequest, sent: Sent) -> dict[str, Any]:
    tools, schema = parts.tools_of(sent), sent.request.schema
    return {
        "system": parts.Excerpt("system", sent.request.system),
        "schema": parts.Excerpt("schema", parts.as_json(schema)) if schema else None,
        "tools": tools,
        "more_tools": len(sent.request.tools) - len(tools),
        "page": _page(request, parts.parts_of(sent), PARTS_A_PAGE),
    }


def _whole(request: SignedInRequest, sent: Sent, name: str) -> dict[str, Any]:
    heading, text = parts.whole_part(sent, name)
    page = _page(request, text, CHARACTERS_A_PAGE)
    return {"part": name, "heading": heading, "page": page, "text": page.object_list}


def _page(request: SignedInRequest, whole: Sequence[Any], size: int) -> "Page[Any]":
    return Paginator(whole, size).get_page(request.GET.get("page"))


def _kept_from(record: PromptRecord) -> UUID | None:
    """The source's step, whose prompt a kept reply really answered."""
    item = record.item
    if item.recorded_as is None or (source := item.turn.replay.source) is None:
        return None
    return source.items.filter(ordinal=item.recorded_as).values_list("pk", flat=True).first()
