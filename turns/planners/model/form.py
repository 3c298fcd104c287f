"""The form of an agent that a model drives: plain fields, validated like any parameters."""

import functools
import inspect
import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationInfo,
    field_validator,
)

from tools.base import canonical
from tools.base.limits import SettingsTable
from tools.base.text import is_storable, shorten, visible
from tools.declaration.files import File
from tools.declaration.parameters import Parameters, within_limit

ATTACHMENTS = "attachments"
MOST_FIELDS = 50
FIELD_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


class FieldType(models.TextChoices):
    TEXT = "text", gettext_lazy("Text")
    LONG_TEXT = "long_text", gettext_lazy("Long text")
    WHOLE_NUMBER = "whole_number", gettext_lazy("Whole number")
    DECIMAL = "decimal", gettext_lazy("Decimal")
    DATE = "date", gettext_lazy("Date")
    YES_OR_NO = "yes_or_no", gettext_lazy("Yes or no")
    CHOICE = "choice", gettext_lazy("Choice")
    FILE = "file", gettext_lazy("File")


ALSO_SPELT = {"string": "text", "integer": "whole_number", "boolean": "yes_or_no"}
LONGEST = {FieldType.TEXT: 255, FieldType.LONG_TEXT: 100_000}
PYTHON_TYPES: dict[FieldType, type] = {
    FieldType.WHOLE_NUMBER: int,
    FieldType.DECIMAL: Decimal,
    FieldType.DATE: date,
    FieldType.YES_OR_NO: bool,
    FieldType.FILE: File,
}


def tidy(text: str) -> str:
    """One spelling, whether the text came from a file, a browser or the API."""
    if not is_storable(text):
        raise ValueError(_("The text holds a NUL or half of a character"))
    return re.sub(r"\r\n?", "\n", text).strip()


def _one_line(text: str) -> str:
    return tidy(text).replace("\n", " ")


Line = Annotated[str, AfterValidator(_one_line)]


class FormField(SettingsTable):
    name: Line
    label: Line = Field(default="", max_length=120)
    help: Line = Field(default="", max_length=500)
    type: FieldType = FieldType.TEXT
    required: bool = True
    choices: list[Line] = Field(default=[], max_length=500, validate_default=True)

    @field_validator("name")
    @classmethod
    def _usable(cls, name: str) -> str:
        if not FIELD_NAME.fullmatch(name):
            raise ValueError(_("Use up to 64 ASCII letters, digits or _, and begin with a letter"))
        if name == ATTACHMENTS:
            raise ValueError(_("That name is kept for the files that come with a message"))
        return name

    @field_validator("type", mode="before")
    @classmethod
    def _in_any_spelling(cls, written: object) -> str:
        spelt = re.sub(r"[\s-]+", "_", str(written).strip().lower())
        if (spelt := ALSO_SPELT.get(spelt, spelt)) not in FieldType.values:
            names = {"type": visible(shorten(str(written), 40)), "all": ", ".join(FieldType.values)}
            raise ValueError(_("There is no type '%(type)s'. Use one of: %(all)s") % names)
        return spelt

    @field_validator("choices")
    @classmethod
    def _fit_the_type(cls, choices: list[str], info: ValidationInfo) -> list[str]:
        kind = info.data.get("type")
        if kind == FieldType.CHOICE and not choices:
            raise ValueError(_("List what can be chosen"))
        if kind not in (None, FieldType.CHOICE) and choices:
            raise ValueError(_("Only a field of the type choice has choices"))
        if not all(0 < len(each) <= 200 for each in choices):
            raise ValueError(_("Give each choice 1 to 200 characters"))
        for twin in (each for at, each in enumerate(choices) if each in choices[:at]):
            raise ValueError(_("'%(choice)s' is listed twice") % {"choice": visible(twin)})
        return choices

    @property
    def annotation(self) -> Any:
        about = Field(title=self.label or None, description=self.help or None)
        if longest := LONGEST.get(self.type):
            shortest = 1 if self.required else None
            size = StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)
            return Annotated[str, size, about]
        kind: Any = PYTHON_TYPES.get(self.type) or Literal[tuple(self.choices)]
        return Annotated[kind, about]


_FIELDS = TypeAdapter(list[FormField])


def fields_text(fields: Sequence[FormField]) -> str:
    return _FIELDS.dump_json(list(fields)).decode() if fields else ""


def fields_in(text: str) -> list[FormField]:
    return _FIELDS.validate_json(text) if text else []


class _Input(inspect.Parameter):
    """A parameter of no function, so its name may be a Python keyword, such as `from`."""

    def __init__(self, name: str, annotation: Any, *, required: bool) -> None:
        default = self.empty if required else None
        super().__init__("input", self.KEYWORD_ONLY, annotation=annotation, default=default)
        self._given_name = name

    @property
    def name(self) -> str:
        return self._given_name


@functools.lru_cache(maxsize=256)
def parameters_of(text: str) -> Parameters:
    inputs = [
        _Input(each.name, each.annotation, required=each.required) for each in fields_in(text)
    ]
    return Parameters("Form", inputs)


@functools.cache
def _attachments() -> Parameters:
    return Parameters("Attachments", [_Input(ATTACHMENTS, list[File], required=True)])


def normalize_form(text: str, input: Mapping[str, Any], *, may_be_left_out: bool) -> str:
    """The answers to these fields, and any attachments beside them, as they are stored."""
    answers = {name: value for name, value in input.items() if name != ATTACHMENTS}
    values: dict[str, Any] = {}
    if answers or not may_be_left_out:
        values |= json.loads(parameters_of(text).normalize(answers))
    if attached := input.get(ATTACHMENTS):
        values |= json.loads(_attachments().normalize({ATTACHMENTS: attached}))
    return within_limit(canonical.spell(values))
