"""A form never holds a secret, sealed or not. A token stands for one that an edit keeps."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

from tools.base import canonical
from tools.base.secrets import SEALED

TOKEN = re.compile(r"⟨secret [0-9a-f]{12}⟩")


def with_tokens(value: Any) -> Any:
    return change_texts(value, lambda text: SEALED.sub(lambda found: _token(found[0]), text))


def with_secrets(value: Any, earlier: Any) -> Any:
    """Put back the sealed texts of `earlier` that the tokens stand for."""
    sealed = {_token(each[0]): each[0] for each in SEALED.finditer(canonical.spell(earlier))}
    return change_texts(value, lambda text: TOKEN.sub(lambda at: sealed.get(at[0], at[0]), text))


def change_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(name): change_texts(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [change_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _token(sealed: str) -> str:
    # Not translated: the form reads it back.
    return f"⟨secret {hashlib.sha256(sealed.encode()).hexdigest()[:12]}⟩"
