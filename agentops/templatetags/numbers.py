"""Numbers in the reader's format. An argument that will run is never shown through these."""

from decimal import Decimal

from django import template

from tools.base.spellings.numbers import written

register = template.Library()


@register.filter
def number(value: Decimal | float, places: int | None = None) -> str:
    return written(value, places)
