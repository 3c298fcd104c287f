"""How much a model may be sent."""

from dataclasses import dataclass

from turns.providers.access import model_settings
from turns.providers.listing import listing_of

LARGEST_BY_DEFAULT = 200_000
"""Every call pays for its whole prompt, so a larger window is something to opt in to."""
ASSUMED = 128_000


@dataclass(frozen=True)
class Window:
    tokens: int
    reserve: int
    keep_recent_messages: int

    @property
    def budget(self) -> int:
        """For the prompt. The reserve is for the reply."""
        return self.tokens - self.reserve


def window_of(model: str) -> Window:
    chosen = model_settings(model)
    tokens = chosen.context_window_tokens or min(
        listed_window(model) or ASSUMED, LARGEST_BY_DEFAULT
    )
    reserve = chosen.reserve_tokens or min(chosen.max_output_tokens, tokens // 5)
    return Window(tokens, min(reserve, tokens * 9 // 10), chosen.keep_recent_messages)


def listed_window(model: str) -> int | None:
    """According to the price list, which needs no request."""
    listed = listing_of(model)
    return listed.window if listed else None
