"""Fields that several resources present in the same way."""

from typing import Any

from django.db.models import TextChoices
from rest_framework import serializers


class Username(serializers.CharField):
    def to_representation(self, value: Any) -> str:
        return str(value.username)


class ChoiceOrNull(serializers.ChoiceField):
    """The database spells "none" as an empty string."""

    def __init__(self, choices: type[TextChoices], **options: Any) -> None:
        super().__init__(choices.choices, allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return value or None


class Dollars(serializers.DecimalField):
    def __init__(self) -> None:
        help_text = "In US dollars. Null if a price is unknown."
        super().__init__(15, 8, allow_null=True, normalize_output=True, help_text=help_text)
