"""What changed between two requests for the same step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tools.base import canonical


@dataclass(frozen=True)
class Difference:
    """One argument or fact, with each side as JSON text, or None where it is absent."""

    name: str
    before: str | None
    after: str | None


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Difference]:
    # Compare the text, as the hash does: to Python, 1, 1.0 and true are all equal.
    def text(side: Mapping[str, Any], name: str) -> str | None:
        return canonical.spell(side[name]) if name in side else None

    found = (
        Difference(name, text(before, name), text(after, name)) for name in {**before, **after}
    )
    return [each for each in found if each.before != each.after]
