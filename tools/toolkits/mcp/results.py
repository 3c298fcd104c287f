"""A server's result as JSON data and files. The call is over, so nothing here may fail it."""

import base64
import mimetypes
from typing import Any
from urllib.parse import unquote

import mcp_types as types

from tools.declaration.context import ArtifactUnavailable, ToolContext

MOST_FILES = 50


def text_of(result: types.CallToolResult) -> str:
    parts = (
        each.resource if isinstance(each, types.EmbeddedResource) else each
        for each in result.content
    )
    kinds = types.TextContent | types.TextResourceContents
    return "\n".join(each.text for each in parts if isinstance(each, kinds))


def value_of(ctx: ToolContext, result: types.CallToolResult) -> Any:
    """Its structured content, or else its text. With files or links, that goes under `result`."""
    value = text_of(result) if result.structured_content is None else result.structured_content
    more: dict[str, list[Any]] = {}
    for number, part in enumerate(result.content, start=1):
        if entry := _entry(ctx, part, number, is_text_kept=result.structured_content is None):
            more.setdefault(entry[0], []).append(entry[1])
    return {"result": value, **more} if more else value


def _entry(
    ctx: ToolContext, part: types.ContentBlock, number: int, *, is_text_kept: bool
) -> tuple[str, Any] | None:
    match part:
        case types.ImageContent() | types.AudioContent():
            return _file(ctx, f"{part.type}-{number}", part.mime_type, part.data)
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            name = unquote(str(blob.uri).rpartition("/")[2]) or f"resource-{number}"
            return _file(ctx, name, blob.mime_type, blob.blob)
        case types.EmbeddedResource(resource=types.TextResourceContents() as page):
            return None if is_text_kept else ("resources", {"uri": page.uri, "text": page.text})
        case types.ResourceLink():
            return "links", {"name": part.name, "uri": str(part.uri)}
    return None


def _file(ctx: ToolContext, name: str, media_type: str | None, encoded: str) -> tuple[str, Any]:
    if "." not in name:
        name += mimetypes.guess_extension(media_type or "") or ""
    if len(ctx.made) >= MOST_FILES:
        return "not_kept", f"{name}: A result may have {MOST_FILES} files."
    try:
        content = base64.b64decode("".join(encoded.split()), validate=True)
        return "files", ctx.attach(name, content).model_dump()
    except ArtifactUnavailable as error:
        return "not_kept", f"{name}: {error}"
    except ValueError:
        return "not_kept", f"{name}: It is not valid Base64."
