from datetime import UTC, datetime
from typing import Any

from django import forms


class TimeInUtc(forms.DateTimeField):
    """Python reads an offset of up to 23:59, and PostgreSQL refuses one beyond 15:59."""

    def to_python(self, value: Any) -> datetime | None:
        try:
            time = super().to_python(value)
            return time.astimezone(UTC) if time else None
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid") from None
