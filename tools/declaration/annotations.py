"""A function's annotations, in a form that Pydantic takes on every Python that we support."""

import functools
import operator
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

import typing_extensions

from tools.base.errors import DeclarationError
from tools.base.text import describe


def type_hints(function: Callable[..., Any]) -> dict[str, Any]:
    """Resolved, even if they were strings."""
    try:
        hints = typing.get_type_hints(function, include_extras=True)
        return {name: portable(hint) for name, hint in hints.items()}
    except Exception as error:
        message = f"The annotations of {function.__name__} cannot be read. {describe(error)}"
        raise DeclarationError(message) from None


def portable(hint: Any) -> Any:
    """Before Python 3.12, Pydantic refuses the standard library's TypedDict. Swap it out."""
    if sys.version_info >= (3, 12):
        return hint
    if typing.is_typeddict(hint):
        fields = {
            name: portable(each) if name in hint.__required_keys__ else _optional(portable(each))
            for name, each in typing.get_type_hints(hint, include_extras=True).items()
        }
        declare: Any = typing_extensions.TypedDict
        return declare(hint.__name__, fields)
    origin, given = typing.get_origin(hint), typing.get_args(hint)
    swapped = tuple(map(portable, given))
    if swapped == given:
        return hint
    if origin is types.UnionType:
        return functools.reduce(operator.or_, swapped)
    return origin[swapped if len(swapped) > 1 else swapped[0]]


def _optional(hint: Any) -> Any:
    return hint if typing.get_origin(hint) is typing.NotRequired else typing.NotRequired[hint]
