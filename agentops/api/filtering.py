from typing import Any

from django.db.models import QuerySet, TextChoices
from django_filters.fields import IsoDateTimeField
from django_filters.rest_framework import ChoiceFilter, DjangoFilterBackend, IsoDateTimeFilter
from rest_framework.request import Request

from agentops.api.parsing import read_query
from agentops.presenting.time_field import TimeInUtc


class StrictFilters(DjangoFilterBackend):  # type: ignore[misc]
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> Any:
        filters = getattr(self.get_filterset_class(view, queryset), "base_filters", {})
        read_query(request, [*filters, view.paginator.parameter, "limit"])
        return super().filter_queryset(request, queryset, view)


def choice_filter(choices: type[TextChoices], **options: Any) -> ChoiceFilter:
    messages = {"invalid_choice": f"Use one of {', '.join(choices.values)}."}
    return ChoiceFilter(choices=choices.choices, error_messages=messages, **options)


class _IsoTimeInUtc(TimeInUtc, IsoDateTimeField):  # type: ignore[misc]
    pass


class _TimeFilter(IsoDateTimeFilter):  # type: ignore[misc]
    field_class = _IsoTimeInUtc


def time_filter(field: str, comparison: str) -> IsoDateTimeFilter:
    messages = {"invalid": "Use a time like 2030-01-31T09:00:00Z."}
    return _TimeFilter(field, comparison, error_messages=messages)
