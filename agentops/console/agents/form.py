"""The editor's form. It only reads spellings: the actions judge what it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self, cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import Prose
from agentops.console.agents.catalogue import ToolLine
from agentops.console.agents.picking import SkillChoice, role_options, skill_choices
from agentops.presenting.agents.differences import LIMITS, spell_schema
from agentops.presenting.rules.spelling import read_duration, spell_duration
from approvals.models import User
from tools.base.errors import Invalid, Refused
from tools.base.limits import limits
from tools.base.spellings.numbers import current_format, read_number
from tools.declaration.registry import loaded_tools
from turns.actions.blueprint import Blueprint
from turns.actions.vetting import teams_of
from turns.engine.gate.permitted import is_given_to_all
from turns.guidance.library import ALL_SKILLS, is_glob
from turns.models.agent import Priority
from turns.planners.model.form import MOST_FIELDS, FieldType

ROW_KEYS = ("name", "label", "help", "type", "required", "choices")


def _text(label: Any, help_text: Any = "", **attributes: str) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off", "dir": "auto", **attributes})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


def _prose(label: Any, help_text: Any, *, rows: int) -> Prose:
    field = Prose(label=label, help_text=help_text, rows=rows, required=False, max_length=None)
    field.widget.attrs["dir"] = "auto"
    return field


class FieldRow(forms.Form):
    name = _text(gettext_lazy("Name"), spellcheck="false", placeholder="order_id")
    label = _text(gettext_lazy("Label"))
    type = forms.ChoiceField(label=gettext_lazy("Type"), choices=FieldType.choices)
    help = _text(gettext_lazy("Help"))
    choices = _prose(gettext_lazy("Choices"), gettext_lazy("One on each line."), rows=3)
    required = forms.BooleanField(label=gettext_lazy("Required"), required=False)

    @property
    def written(self) -> dict[str, Any] | None:
        """None for a row that was left blank."""
        row = dict(self.cleaned_data)
        lines = row["choices"].split("\n") if row["type"] == FieldType.CHOICE else []
        row["choices"] = [line for line in lines if line.strip()]
        return row if any(row[key] for key in ("name", "label", "help", "choices")) else None


class Settings(forms.Form):
    name = _text(
        gettext_lazy("Name"),
        gettext_lazy("Small letters, digits, _ or -. It is part of addresses, and cannot change."),
        spellcheck="false",
    )
    description = _prose(gettext_lazy("Description"), gettext_lazy("Staff read this."), rows=2)
    prompt = _prose(
        gettext_lazy("Instructions"),
        gettext_lazy("The model's system prompt. Staff are not shown it."),
        rows=12,
    )
    model = _text(gettext_lazy("Model"), gettext_lazy("As provider/model."), list="models")
    fallback_model = _text(
        gettext_lazy("Fallback model"),
        gettext_lazy("Optional. It answers during an outage."),
        list="models",
    )
    role = forms.CharField(
        label=gettext_lazy("Role"),
        help_text=gettext_lazy("Its words follow the instructions, and its model comes first."),
        required=False,
    )
    skills = forms.Field(
        label=gettext_lazy("Skills"), required=False, widget=forms.MultipleHiddenInput
    )
    skill_globs = _text(
        gettext_lazy("Also those that match"),
        gettext_lazy("Globs, with commas between them."),
        spellcheck="false",
        placeholder="refund-*",
    )
    output_schema = _prose(
        gettext_lazy("Output schema"),
        gettext_lazy("A JSON Schema, as YAML or JSON. If empty, it answers in prose."),
        rows=6,
    )
    tools = forms.Field(
        label=gettext_lazy("Tools"), required=False, widget=forms.MultipleHiddenInput
    )
    team = forms.CharField(label=gettext_lazy("Who may use it"), required=False)
    owner = _text(
        gettext_lazy("Owner"),
        gettext_lazy("Who answers for its turns. If empty, each turn's requester."),
        list="people",
    )
    note = _prose(gettext_lazy("Note"), gettext_lazy("What changed, and why."), rows=2)
    seen_version = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)

    def __init__(self, data: dict[str, Any], user: User) -> None:
        super().__init__(data)
        teams = [(name, name) for name in teams_of(user).values_list("name", flat=True)]
        if data.get("team") and (data["team"], data["team"]) not in teams:
            teams.append((data["team"], data["team"]))  # Or it would silently become everyone's.
        self.fields["team"].widget = forms.Select(choices=[("", _("Everyone, by role")), *teams])
        self.fields["team"].help_text = _("Only a team's members use, review and operate it.")
        self.fields["role"].widget = forms.Select(choices=role_options(data.get("role", "")))
        self.fields["output_schema"].widget.attrs |= {"dir": "ltr", "spellcheck": "false"}
        for name, label in LIMITS.items():
            self.fields[name] = _text(
                label, placeholder=_spell_limit(name, getattr(limits(), name))
            )
        usual = _("Usual (%(priority)s)") % {"priority": Priority(limits().priority).label}
        self.fields["priority"].widget = forms.Select(choices=[("", usual), *Priority.choices])

    def clean(self) -> None:
        self.cleaned_data["limits"] = {}
        for name in (each for each in LIMITS if self.cleaned_data.get(each)):
            try:
                self.cleaned_data["limits"][name] = _read_limit(name, self.cleaned_data[name])
            except (Invalid, ValueError) as error:
                self.add_error(name, str(error))


@dataclass(frozen=True)
class ToolChoice:
    name: str
    is_chosen: bool
    tool: ToolLine | None
    """None if a deploy has removed it. It stays listed, so that dropping it is a choice."""


class Editor:
    def __init__(self, data: dict[str, Any], rows: list[dict[str, Any]], user: User) -> None:
        self.settings = Settings(data, user)
        self.rows = [
            FieldRow({f"field{at}-{key}": row[key] for key in row}, prefix=f"field{at}")
            for at, row in enumerate(rows)
        ]
        self._sent_rows = self.rows

    @classmethod
    def of(cls, blueprint: Blueprint, user: User, **more: Any) -> Self:
        data = blueprint.written | more
        chosen = blueprint.limits.model_dump(exclude_unset=True)
        data |= {name: _spell_limit(name, value) for name, value in chosen.items()}
        globs = [each for each in blueprint.skills if is_glob(each) and each != ALL_SKILLS]
        data["skills"] = [each for each in blueprint.skills if each not in globs]
        data["skill_globs"] = ", ".join(globs)
        data["output_schema"] = spell_schema(blueprint.output_schema)
        rows = [row | {"choices": "\n".join(row["choices"])} for row in data["fields"]]
        return cls(data, rows, user)

    @classmethod
    def of_post(cls, post: QueryDict, user: User, **fixed: Any) -> Self:
        """With its rows changed as the pressed button asks, which needs no script."""
        typed = {name: str(text).replace("\r\n", "\n") for name, text in post.items()}
        found = (re.fullmatch(r"field([0-9]{1,3})-type", name) for name in post)
        numbers = sorted({int(each[1]) for each in found if each})
        rows = [{key: typed.get(f"field{at}-{key}", "") for key in ROW_KEYS} for at in numbers]
        focus = _change_rows(rows, post.get("rows", ""))
        ticked = {name: post.getlist(name) for name in ("tools", "skills")}
        data: dict[str, Any] = typed | ticked | fixed
        editor = cls(
            data | {"seen_version": post.get("replaces") or data.get("seen_version")}, rows, user
        )
        if focus is not None and rows:
            editor.rows[focus].fields["name"].widget.attrs["autofocus"] = True
        return editor

    def read(self) -> dict[str, Any]:
        """The arguments of an action. Raises Invalid."""
        if not all(form.is_valid() for form in (self.settings, *self.rows)):
            raise Invalid()
        typed = self.settings.cleaned_data
        self._sent_rows = [row for row in self.rows if row.written]
        keys = {key: typed.get(key) for key in Blueprint.model_fields}
        keys |= {"tools": typed["tools"] or [], "fields": [row.written for row in self._sent_rows]}
        keys["skills"] = [*(typed["skills"] or []), *typed["skill_globs"].replace(",", " ").split()]
        others = {key: typed[key] for key in ("name", "seen_version", "note")}
        return {"blueprint": Blueprint.read(keys), **others}

    def show(self, refusal: Refused) -> None:
        """Put each of the refusal's faults at its field."""
        faults = refusal.fields if isinstance(refusal, Invalid) else ()
        for fault in faults:
            match fault.path:
                case ("fields", int(at), str(key), *_rest):
                    self._sent_rows[at].add_error(key, fault.message)
                case ("output_schema", *inside) if inside:
                    place = ".".join(map(str, inside))
                    self.settings.add_error("output_schema", f"{place}: {fault.message}")
                case ("limits", str(key)) | (str(key), *_) if key in self.settings.fields:
                    self.settings.add_error(key, fault.message)
                case _:
                    self.settings.add_error(None, fault.message)
        if not faults and str(refusal):
            self.settings.add_error(None, str(refusal))

    @property
    def faulty(self) -> Iterator[forms.BoundField]:
        return (field for form in (self.settings, *self.rows) for field in form if field.errors)

    @property
    def has_faults(self) -> bool:
        return any(form.errors for form in (self.settings, *self.rows))

    @property
    def limits(self) -> list[forms.BoundField]:
        return [self.settings[name] for name in LIMITS]

    @property
    def has_room(self) -> bool:
        return len(self.rows) < MOST_FIELDS

    @property
    def tools(self) -> list[ToolChoice]:
        chosen = cast(list[str], self.settings.data["tools"])
        lines = {name: ToolLine.of(tool) for name, tool in loaded_tools.items()}
        names = sorted({*(name for name in lines if not is_given_to_all(name)), *chosen})
        return [ToolChoice(name, name in chosen, lines.get(name)) for name in names]

    @property
    def skills(self) -> list[SkillChoice]:
        return skill_choices(cast(list[str], self.settings.data["skills"]))

    @property
    def has_all_skills(self) -> bool:
        return ALL_SKILLS in cast(list[str], self.settings.data["skills"])


def _change_rows(rows: list[dict[str, Any]], button: str) -> int | None:
    """Return the row that keeps the reader where they were, as the page loads again."""
    verb, _colon, number = button.partition(":")
    if verb == "add":
        rows.append({"type": FieldType.TEXT, "required": True})
        return len(rows) - 1
    if number not in map(str, range(len(rows))):
        return None
    row, at = rows.pop(int(number)), max(int(number) - 1, 0)
    if verb != "remove":
        rows.insert(at, row)
    return at


def _spell_limit(name: str, value: Any) -> str:
    if name == "priority":
        return str(value)
    if name == "deadline_seconds":
        return spell_duration(value)
    # Not in groups of three: 1,000 could also mean one, and would not be taken back.
    return f"{Decimal(value).normalize():f}".replace(".", current_format().mark)


def _read_limit(name: str, text: str) -> float | Decimal | str:
    if name == "priority":
        return text
    if name == "deadline_seconds":
        return read_duration(text)
    if name in ("steps", "tokens"):
        return int(read_number(text, is_whole=True))
    return read_number(text.removeprefix("$"))
