"""Fields that several resources present in the same way."""

import json
from typing import Any

from django.db.models import TextChoices
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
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


class NoNextPage(serializers.URLField):
    """Every list has `next`, so that a client reads all of them in one way."""

    def __init__(self) -> None:
        super().__init__(allow_null=True, help_text="Always null: there is one page.")


class Dollars(serializers.DecimalField):
    def __init__(self, help_text: str = "In US dollars.", **options: Any) -> None:
        super().__init__(15, 8, normalize_output=True, help_text=help_text, **options)


class Cost(Dollars):
    def __init__(self) -> None:
        super().__init__("In US dollars. Null if a price is unknown.", allow_null=True)


@extend_schema_field(OpenApiTypes.ANY)
class StoredJson(serializers.Field[str, Any, Any, Any]):
    """JSON that the database keeps as text. It spells "none" as an empty string."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return json.loads(value) if value else None
