from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Facts = Mapping[str, Any]


@dataclass(frozen=True)
class OwnRule:
    """What one of our own tools says of a call, by its facts. It takes the place of allow rules.

    A call that it does not allow needs a person. Deny and require rules hold for every call.
    """

    name: str = ""
    allows: Callable[[Facts], bool] = lambda facts: False
    reaches_out: Callable[[Facts], bool] = lambda facts: False
