"""The parts of a preview, as its templates need them. See `tools.previews.drawing`."""

from collections.abc import Mapping
from typing import Any

from django import template

from agentops.console.decision.mail import inert_mail
from tools.base import canonical

register = template.Library()
register.filter(inert_mail)


@register.filter
def is_changed(field: Mapping[str, Any]) -> bool:
    """By spelling, as the hash does: to Python, 1, 1.0 and true are all equal."""
    sides = [canonical.spell(field[side]) for side in ("before", "after") if side in field]
    return len(sides) < 2 or sides[0] != sides[1]


@register.filter
def without_ending(line: str) -> str:
    return line.removesuffix("\n")
