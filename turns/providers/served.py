"""What a server itself says of a model. Each kind of server keeps its window somewhere else."""

import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from tools.base.errors import suggestion
from tools.base.text import shorten, visible
from turns.providers.access import Access, access_to, is_official
from turns.providers.adapters import fetch
from turns.providers.assembly import count_in
from turns.providers.interface import ModelError

WINDOW_FIELDS = (
    *("max_input_tokens", "max_model_len"),
    *("context_length", "context_window", "max_context_length"),
)
LIST_ALL_THEY_SERVE = {"library", "vllm"}
"""As `owned_by` names them: Ollama and vLLM. A gateway may serve more than it lists."""
NO_SUCH_PAGE = ("unknown_model", "bad_request", "malformed_stream")
NOT_LOADED = (
    "Ollama settles a model's window as it loads it, and cuts a longer prompt without a word. "
    "Load the model, and ask again."
)


@dataclass(frozen=True)
class Served:
    window: int | None = None
    source: str = ""
    """Where the window was read."""
    most_output_tokens: int | None = None
    caution: str = ""


async def as_served(model: str) -> Served:
    """Raises ModelError. Nothing is generated, so it costs nothing."""
    access = access_to(model)
    is_anthropics = access.provider.api == "anthropic"
    models = f"{access.base_url}{'/v1' if is_anthropics else ''}/models"
    own_page = f"{models}/{quote(access.model_name, safe=':')}"
    if is_official(access.base_url):
        return _described(_table(await fetch(access, own_page)))
    if is_anthropics and (found := _described(await _page(access, own_page))).window:
        return found
    found = _in_listing(access, await _page(access, models))
    if found.window:
        return found
    root = access.base_url.removesuffix("/v1")
    own = await _from_llama_cpp(access, root) or await _from_ollama(access, root)
    return replace(own, caution=own.caution or found.caution) if own else found


def _described(entry: dict[str, Any]) -> Served:
    window = next(filter(None, (count_in(entry, name) for name in WINDOW_FIELDS)), None)
    caution = ""
    if entry.get("lifecycle") == "retired":
        raise ModelError("unknown_model", "The provider has retired this model. Choose another.")
    if ends := entry.get("retires_at") or entry.get("shutdown_date"):
        caution = f"The provider retires this model on {visible(str(ends)[:10])}."
    source = "the provider's models endpoint" if window else ""
    return Served(window, source, count_in(entry, "max_tokens") or None, caution)


def _in_listing(access: Access, page: dict[str, Any]) -> Served:
    if "data" not in page:
        return Served(caution="The server lists no models here, so check its base_url.")
    entries, name = _rows(page, "data"), access.model_name
    for entry in entries:
        if entry.get("id") in _spellings(name):
            return _described(entry)
    owners = {str(each.get("owned_by")) for each in entries}
    if owners == {"llamacpp"} and len(entries) == 1:  # It answers to any name.
        return Served()
    names = [visible(shorten(str(each.get("id")), 200)) for each in entries]
    missing = f"The server does not list '{name}'.{suggestion(name, names)}"
    if owners & LIST_ALL_THEY_SERVE:
        raise ModelError("unknown_model", missing)
    return Served(caution=missing)


async def _from_llama_cpp(access: Access, root: str) -> Served | None:
    """One slot's share of the context, which is all that a request gets."""
    props = await _own(access, f"{root}/props?model={quote(access.model_name)}&autoload=false")
    window = count_in(props.get("default_generation_settings"), "n_ctx")
    return Served(window, "llama.cpp's /props") if window else None


async def _from_ollama(access: Access, root: str) -> Served | None:
    """Not the length that the model was trained for, which Ollama rarely serves."""
    if "models" not in (running := await _own(access, f"{root}/api/ps")):
        return None
    for loaded in _rows(running, "models"):
        window = count_in(loaded, "context_length")
        if window and loaded.get("name") in _spellings(access.model_name):
            return Served(window, "Ollama's /api/ps")
    shown = await _own(access, f"{root}/api/show", {"model": access.model_name})
    if fixed := re.search(r"^num_ctx\s+(\d{1,8})\s*$", str(shown.get("parameters")), re.MULTILINE):
        return Served(int(fixed[1]), "Ollama's /api/show")
    return Served(caution=NOT_LOADED)


async def _page(access: Access, url: str) -> dict[str, Any]:
    """One of the API's own pages. Nothing, from a server that lacks it."""
    try:
        found = await fetch(access, url)
    except ModelError as error:
        if error.code not in NO_SUCH_PAGE:
            raise
        return {}
    return {"data": found} if isinstance(found, list) else _table(found)


async def _own(access: Access, url: str, question: dict[str, Any] | None = None) -> dict[str, Any]:
    """A page that only one kind of server has. Any other may refuse it in any way."""
    try:
        return _table(await fetch(access, url, question))
    except ModelError:
        return {}


def _spellings(name: str) -> tuple[str, ...]:
    return name, f"{name}:latest", f"models/{name}"


def _table(found: object) -> dict[str, Any]:
    return found if isinstance(found, dict) else {}


def _rows(page: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return list(map(_table, page[key])) if isinstance(page[key], list) else []
