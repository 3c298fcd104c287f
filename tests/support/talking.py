"""Reading what a scripted model was sent."""

import json

from turns.context.summarising import SYSTEM
from turns.providers.settings import ModelSettings


def is_for_a_summary(request):
    return request.get("system") == SYSTEM


def said(request):
    """All the words of a request's messages."""
    blocks = (block for message in request["messages"] for block in message["content"])
    return "\n".join(str(each.get("text") or each.get("content") or "") for each in blocks)


def size(request):
    return len(json.dumps([request.get(key) for key in ("system", "tools", "messages")])) // 4


def set_window(settings, tokens, *, reserve=500, keep=4, model=None):
    chosen = ModelSettings(
        context_window_tokens=tokens, reserve_tokens=reserve, keep_recent_messages=keep
    )
    settings.MODELS = {**settings.MODELS, model or settings.DEFAULT_MODEL: chosen}


def answering(model, *answers, summary="SUMMARY"):
    """These answers in order, then "Done.", and a summary whenever one is asked for."""
    left = iter(answers)
    model.otherwise = lambda request: summary if is_for_a_summary(request) else next(left, "Done.")
