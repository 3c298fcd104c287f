"""What a feed hands to its socket."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any


class Message(dict[str, Any]):
    @cached_property
    def text(self) -> str:
        """Written once, however many sockets send it."""
        return json.dumps(self)


@dataclass(frozen=True)
class News:
    messages: list[Message]
    has_more: bool = False
