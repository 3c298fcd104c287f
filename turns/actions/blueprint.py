"""An agent that a model drives, as a person writes it: in a file, the editor or the API."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Self

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from tools.base.errors import FieldError, Invalid
from tools.base.limits import SettingsTable, TurnLimits
from tools.base.text import shorten, visible
from turns.actions.output_schema import Schema, as_schema
from turns.actions.publish import Definition
from turns.guidance.library import ALL_SKILLS
from turns.models import AgentKind, AgentVersion
from turns.planners.model.form import (
    MOST_FIELDS,
    FormField,
    Line,
    fields_in,
    fields_text,
    parameters_of,
    tidy,
)

Prose = Annotated[str, AfterValidator(tidy)]
MOST_SKILLS = 500


class Blueprint(SettingsTable):
    description: Prose = ""
    model: Line = ""
    fallback_model: Line = ""
    role: Line = ""
    tools: list[str] = []
    skills: list[Line] = Field(default=[ALL_SKILLS], max_length=MOST_SKILLS)
    fields: list[FormField] = Field(default=[], max_length=MOST_FIELDS)
    output_schema: Annotated[Schema | None, BeforeValidator(as_schema)] = None
    limits: TurnLimits = TurnLimits()
    owner: Line = Field(default="", max_length=150)
    team: Line = Field(default="", max_length=150)
    prompt: Prose = ""

    @field_validator("tools", "skills", mode="before")
    @classmethod
    def _commas_will_do(cls, names: Any) -> Any:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("fields")
    @classmethod
    def _named_apart(cls, fields: list[FormField]) -> list[FormField]:
        """Also in another letter case, since a spreadsheet's header is read in any."""
        names = [each.name.lower() for each in fields]
        for twin in (name for name in names if names.count(name) > 1):
            raise ValueError(_("Two fields are named '%(name)s'. Rename one") % {"name": twin})
        return fields

    @classmethod
    def read(cls, written: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(written)
        except ValidationError as error:
            raise Invalid(fields=[_explain(each) for each in error.errors()[:50]]) from None

    @classmethod
    def of(cls, version: AgentVersion) -> Self:
        if version.kind != AgentKind.MODEL:
            raise Invalid(_("This is a playbook, so only its code says what it does."))
        return cls(
            description=version.description,
            model=version.model,
            fallback_model=version.fallback_model,
            role=version.role,
            tools=version.tools,
            skills=version.skills,
            output_schema=version.output_schema,
            fields=fields_in(version.fields_text),
            limits=TurnLimits.model_validate_json(version.limits_text),
            owner=version.owner_name,
            team=version.team_name,
            prompt=version.prompt,
        )

    @property
    def written(self) -> dict[str, Any]:
        """As JSON types, which `read` takes back. A limit that nobody chose stays out."""
        return self.model_dump(mode="json") | {"limits": self._chosen_limits}

    @property
    def definition(self) -> Definition:
        fields, output = fields_text(self.fields), self.output_schema
        return Definition(
            kind=AgentKind.MODEL,
            description=self.description,
            prompt=self.prompt,
            model=self.model or settings.DEFAULT_MODEL,
            fallback_model=self.fallback_model,
            role=self.role,
            tools=list(dict.fromkeys(self.tools)),
            skills=list(dict.fromkeys(self.skills)),
            output_schema_text=json.dumps(output, ensure_ascii=False) if output else "",
            schema_text=json.dumps(parameters_of(fields).schema) if fields else "",
            fields_text=fields,
            limits_text=json.dumps(self._chosen_limits, separators=(",", ":")),
            owner_name=self.owner,
        )

    @property
    def _chosen_limits(self) -> dict[str, Any]:
        """2.5 and 2.50 are one limit, and must not make two versions."""
        return {
            name: f"{value.normalize():f}" if isinstance(value, Decimal) else value
            for name, value in self.limits.model_dump(exclude_unset=True).items()
        }


def _explain(fault: ErrorDetails) -> FieldError:
    path = (visible(shorten(each, 80)) if isinstance(each, str) else each for each in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return FieldError(tuple(path), _("There is no such key."))
    return FieldError(tuple(path), fault["msg"].removeprefix("Value error, ") + ".")
