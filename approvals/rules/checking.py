"""Refusing a rule that could not mean what its author wanted."""

import json
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase

from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from approvals.rules.spec import ORDERINGS, Condition, RuleSpec, StageSpec, as_number, matches_any
from tools.base.errors import FieldError, Invalid, suggestion
from tools.base.text import shorten, visible
from tools.declaration import schemas
from tools.declaration.registry import Registry
from tools.declaration.tool import AnyTool

TABLES: dict[str, type[BaseModel]] = {"when": Condition, "stages": StageSpec}
EFFECTS = ["allow", "deny", "require"]


def read_rule(
    written: object, *, tools: Mapping[str, AnyTool], agents: Collection[str]
) -> RuleSpec:
    """Raises Invalid, with a message that names the rule, and a field for each fault."""
    name = written.get("name") if isinstance(written, Mapping) else None
    try:
        spec = RuleSpec.model_validate(written)
        faults = list(faults_in(spec, tools=tools, agents=agents, spares_unsettled=True))
    except ValidationError as error:
        faults = list(map(_explain, error.errors()))
    if faults:
        name = name and visible(shorten(str(name), 120))
        which = _("The rule “%(name)s”") % {"name": name} if name else _("A rule with no name")
        raise Invalid(f"{which}: {' '.join(map(str, faults))}", code="invalid_rule", fields=faults)
    return spec


def faults_in(
    spec: RuleSpec,
    *,
    tools: Mapping[str, AnyTool],
    agents: Collection[str],
    spares_unsettled: bool = False,
) -> Iterator[FieldError]:
    """A deploy can also bring these about, in a rule that was sound when it was saved.

    Another system's outage or upgrade must not stop our start, so its tools can be spared. The
    gate then asks `misfit` at each call.
    """
    registry = Registry(tools)
    if isinstance(tools, Registry):
        registry.update(tools.reserved_among(spec.tool))
    for key, globs, known, message in [
        ("tool", spec.tool, registry, _("No tool matches '%(name)s'.")),
        ("agent", spec.agent, agents, _("No agent matches '%(name)s'.")),
    ]:
        for glob in globs:
            is_found = glob == "*" or any(fnmatchcase(name, glob) for name in known)
            if not is_found and not (key == "tool" and registry.may_come(glob)):
                yield FieldError((key,), message % {"name": glob} + suggestion(glob, known))
    covered = [
        tool
        for name, tool in registry.items()
        if matches_any(name, spec.tool) and not (spares_unsettled and registry.is_unsettled(name))
    ]
    for at, condition in enumerate(spec.when):
        if fault := next(filter(None, (_fault(condition, tool) for tool in covered)), ""):
            hint = " " + _("Name only the tools that it fits.") if len(covered) > 1 else ""
            yield FieldError(("when", at), fault + hint)


def misfit(spec: RuleSpec, tool: AnyTool) -> str:
    """Why the rule's conditions cannot mean anything for this tool, if they cannot."""
    return next(filter(None, (_fault(condition, tool) for condition in spec.when)), "")


def _fault(condition: Condition, tool: AnyTool) -> str:
    if (condition.fact or condition.per.startswith("fact:")) and not tool.facts_hook:
        return _("%(name)s has no facts hook.") % {"name": tool.name}
    if condition.per.startswith("fact:") and not tool.writes:
        message = _("%(name)s only reads, so its facts are not kept. Total it per an argument.")
        return message % {"name": tool.name}
    is_argument = condition.per not in ("", "requester") and not condition.per.startswith("fact:")
    if is_argument and (fault := _path_fault(condition.per, tool, is_ordered=False)):
        return fault
    path = condition.argument or condition.total
    if path and (fault := _path_fault(path, tool, is_ordered=condition.op in ORDERINGS)):
        return fault
    is_equality = condition.argument and condition.op not in (*ORDERINGS, "matches")
    return _value_fault(condition, tool) if is_equality else ""


def _value_fault(condition: Condition, tool: AnyTool) -> str:
    """A value that the argument can never have would quietly turn the rule off."""
    declared = schemas.at(tool.parameters.schema, condition.argument.split("."))
    for value in condition.value if isinstance(condition.value, list) else [condition.value]:
        if not any(_could_be(each, value) for each in declared):
            choices = [str(one) for each in declared for one in each.get("enum", [])]
            shown = visible(shorten(json.dumps(value, ensure_ascii=False), 60))
            hint = suggestion(str(value), choices)
            return (
                _("'%(argument)s' of %(name)s is never %(shown)s.")
                % {"argument": condition.argument, "name": tool.name, "shown": shown}
                + hint
            )
    return ""


def _could_be(schema: schemas.Schema, value: object) -> bool:
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return str(value) in map(str, choices)
    kind = schema.get("type")
    if kind is None or isinstance(value, bool):
        return kind in (None, "boolean")
    return kind == "string" or (kind in ("number", "integer") and as_number(value) is not None)


def _path_fault(path: str, tool: AnyTool, *, is_ordered: bool) -> str:
    root = tool.parameters.schema
    found = schemas.at(root, ())
    for key in path.split("."):
        names = [name for each in found for name in each.get("properties", {})]
        is_list = any(each.get("type") == "array" for each in found)
        if not (found := schemas.inside(found, key, root)):
            hint = " " + _("Put .* after a list's name.") if is_list else suggestion(key, names)
            return (
                _("%(name)s has no argument '%(path)s'.") % {"name": tool.name, "path": path} + hint
            )
    types = {each.get("type") for each in found} - {"null"}
    place = {"path": path, "name": tool.name}
    if schemas.is_secret(found):
        return _("'%(path)s' of %(name)s is secret, so no rule can read it.") % place
    if types <= {"array", "object"}:
        message = _("'%(path)s' of %(name)s holds several values. Add .* or a name to reach them.")
        return message % place
    if is_ordered and types == {"boolean"}:
        return _("'%(path)s' of %(name)s is not a number.") % place
    return ""


def _explain(fault: ErrorDetails) -> FieldError:
    path = tuple(visible(each[:60]) if isinstance(each, str) else each for each in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ") + "."
    if fault["type"] == "extra_forbidden":
        table = TABLES[str(path[0])] if len(path) > 1 else RuleSpec
        message = _("There is no such key.") + suggestion(str(path[-1]), table.model_fields)
    elif path == ("effect",):
        message += suggestion(str(fault["input"]), EFFECTS)
    return FieldError(path, message)
