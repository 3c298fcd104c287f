from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet, TextChoices
from django_filters.rest_framework import ChoiceFilter, DjangoFilterBackend, IsoDateTimeFilter
from rest_framework.request import Request

from agentops.api.parsing import refuse_unknown
from tools.base.errors import Invalid


class StrictFilters(DjangoFilterBackend):  # type: ignore[misc]
    """A filter that was silently ignored would return rows that the caller meant to leave out."""

    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> Any:
        filters = getattr(self.get_filterset_class(view, queryset), "base_filters", {})
        known = [*filters, view.paginator.parameter, "limit"]
        refuse_unknown(request.query_params, known, kind="parameter")
        for name, values in request.query_params.lists():
            if len(values) > 1 or not values[0].strip():
                raise Invalid.field(name, "Give it exactly one value, or leave it out.")
        return super().filter_queryset(request, queryset, view)


def choice_filter(choices: type[TextChoices], **options: Any) -> ChoiceFilter:
    messages = {"invalid_choice": f"Use one of {', '.join(choices.values)}."}
    return ChoiceFilter(choices=choices.choices, error_messages=messages, **options)


def time_filter(field: str, comparison: str) -> IsoDateTimeFilter:
    messages = {"invalid": "Use a time like 2030-01-31T09:00:00Z."}

    def fits_in_utc(time: datetime) -> None:
        try:
            time.astimezone(UTC)
        except OverflowError:
            raise ValidationError(messages["invalid"]) from None

    return IsoDateTimeFilter(field, comparison, validators=[fits_in_utc], error_messages=messages)
