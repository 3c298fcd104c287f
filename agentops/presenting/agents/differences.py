"""What changed between two versions of an agent, in words and by lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.presenting.rules.spelling import spell_duration
from agentops.presenting.tools.parameters import parameters_in
from turns.guidance.library import ALL_SKILLS
from turns.models import AgentVersion
from turns.planners.model.form import fields_in

CONTEXT = 3
LONGEST_COMPARED = 4000
LIMITS = {
    "deadline_seconds": gettext_lazy("Deadline"),
    "steps": gettext_lazy("Steps a turn"),
    "tokens": gettext_lazy("Tokens a turn"),
    "cost": gettext_lazy("Dollars a turn"),
    "daily_cost": gettext_lazy("Dollars a day"),
    "priority": gettext_lazy("Priority"),
}


@dataclass(frozen=True)
class Difference:
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class Line:
    kind: str
    """same, removed or added."""
    before: int | None
    after: int | None
    pieces: list[tuple[str, bool]]
    """Its text, and whether each piece is what changed within the line."""

    @property
    def text(self) -> str:
        return "".join(piece for piece, _is_changed in self.pieces)


@dataclass(frozen=True)
class Comparison:
    old: AgentVersion
    new: AgentVersion
    settings: list[Difference]
    prompt: list[list[Line]]
    """Each run of changed lines, with those around it."""
    output_schema: list[list[Line]]


def compare(old: AgentVersion, new: AgentVersion) -> Comparison:
    schema = _hunks(spell_schema(old.output_schema), spell_schema(new.output_schema))
    return Comparison(old, new, list(_settings(old, new)), _hunks(old.prompt, new.prompt), schema)


def spell_schema(schema: dict[str, Any] | None) -> str:
    return json.dumps(schema, indent=2, ensure_ascii=False) if schema else ""


def _settings(old: AgentVersion, new: AgentVersion) -> Iterator[Difference]:
    for read in (_basics, _tools, _form, _limits):
        before, after = read(old), read(new)
        for name in before | after:
            if before.get(name, "") != after.get(name, ""):
                yield Difference(name, before.get(name, ""), after.get(name, ""))
    orders = [
        (_("Order of the tools"), old.tools, new.tools),
        (_("Order of the fields"), _field_names(old), _field_names(new)),
    ]
    for name, first, second in orders:
        if [each for each in first if each in second] != [each for each in second if each in first]:
            yield Difference(name, ", ".join(first), ", ".join(second))


def _basics(version: AgentVersion) -> dict[str, str]:
    return {
        _("Kind"): version.get_kind_display(),
        _("Description"): version.description,
        _("Model"): version.model,
        _("Fallback model"): version.fallback_model,
        _("Role"): version.role,
        _("Skills"): _("All") if version.skills == [ALL_SKILLS] else ", ".join(version.skills),
        _("Digest of its code"): version.code_digest[:16],
        _("Owner"): version.owner_name,
        _("Team"): version.team_name,
    }


def _tools(version: AgentVersion) -> dict[str, str]:
    return {_("Tool %(name)s") % {"name": name}: _("Allowed") for name in version.tools}


def _form(version: AgentVersion) -> dict[str, str]:
    """A field's traits, one to a line. A playbook has only its schema to tell them."""
    traits = {
        each.name: [
            each.label,
            str(each.type.label),
            _need(each.required),
            each.help,
            *(f"• {choice}" for choice in each.choices),
        ]
        for each in fields_in(version.fields_text)
    } or {
        each.path: [
            each.label,
            *each.types,
            _need(each.is_required),
            each.description,
            *each.bounds,
            each.default and _("Default: %(value)s") % {"value": each.default},
            *(f"• {choice}" for choice in each.choices),
        ]
        for each in parameters_in(version.schema)
    }
    return {
        _("Field %(name)s") % {"name": name}: "\n".join(filter(None, lines))
        for name, lines in traits.items()
    }


def _need(is_required: bool) -> str:
    return _("Required") if is_required else _("Optional")


def _field_names(version: AgentVersion) -> list[str]:
    return list((version.schema or {}).get("properties", {}))


def _limits(version: AgentVersion) -> dict[str, str]:
    return {
        str(LIMITS[name]): spell_duration(value) if name == "deadline_seconds" else str(value)
        for name, value in json.loads(version.limits_text).items()
    }


def _hunks(before: str, after: str) -> list[list[Line]]:
    # Not `splitlines`, which would swallow the hidden characters that it takes for line ends.
    old, new = (text.split("\n") if text else [] for text in (before, after))
    hunks = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT):
        lines: list[Line] = []
        for tag, start, end, new_start, new_end in group:
            gone, come = range(start, end), range(new_start, new_end)
            pairs = list(zip(gone, come, strict=True)) if len(gone) == len(come) else []
            if tag == "equal":
                lines += [Line("same", i + 1, j + 1, [(old[i], False)]) for i, j in pairs]
                continue
            marked = [_within(old[i], new[j]) for i, j in pairs]
            removed = [each[0] for each in marked] or [[(old[i], False)] for i in gone]
            added = [each[1] for each in marked] or [[(new[j], False)] for j in come]
            lines += [Line("removed", i + 1, None, removed[i - start]) for i in gone]
            lines += [Line("added", None, j + 1, added[j - new_start]) for j in come]
        hunks.append(lines)
    return hunks


def _within(before: str, after: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """A prompt's line is often a paragraph, so the words that changed in it are marked."""
    if max(len(before), len(after)) > LONGEST_COMPARED:
        return [(before, False)], [(after, False)]
    old, new = (re.findall(r"\w+|\W", text) for text in (before, after))
    runs = SequenceMatcher(None, old, new).get_opcodes()
    return (
        [("".join(old[i:j]), tag != "equal") for tag, i, j, _k, _l in runs if i < j],
        [("".join(new[k:n]), tag != "equal") for tag, _i, _j, k, n in runs if k < n],
    )
