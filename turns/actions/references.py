"""Whether all that a definition names is there: its models, tools, role and skills."""

import re
from collections.abc import Collection, Iterator, Mapping

from django.conf import settings
from django.utils.translation import gettext as _

from tools.base.errors import FieldError, suggestion
from tools.base.text import shorten, visible
from tools.declaration.registry import Registry
from turns.actions.output_schema import schema_faults
from turns.actions.publish import Definition
from turns.guidance.library import GuidanceError, Library, is_glob
from turns.models import AgentKind
from turns.providers.naming import model_fault

SKILL_PATTERN = re.compile(r"[a-z0-9*?\[\]!-]{1,64}")
MOST_FAULTS = 20


def faults_of(
    definition: Definition, tools: Collection[str], shelf: Library
) -> Iterator[FieldError]:
    """Each path is that of the key in an agent's file."""
    for key in ("model", "fallback_model"):
        if (model := getattr(definition, key)) and (
            fault := model_fault(model, settings.PROVIDERS)
        ):
            yield FieldError((key,), fault)
    if definition.kind == AgentKind.MODEL:  # A playbook's are only those that its code mentions.
        yield from _tool_faults(definition.tools, tools)
    if definition.role:
        try:
            shelf.role(definition.role)
        except GuidanceError as error:
            yield FieldError(("role",), str(error))
    for at, pattern in enumerate(definition.skills):
        if fault := _skill_fault(pattern, shelf):
            yield FieldError(("skills", at), fault)
    for each in schema_faults(schema) if (schema := definition.output_schema) else ():
        yield FieldError(("output_schema", *each.path), each.message)


def _tool_faults(named: list[str], tools: Collection[str]) -> Iterator[FieldError]:
    """A tool whose server is out of reach is no fault: the agent goes without it meanwhile."""
    tools = Registry(tools) if isinstance(tools, Mapping) else tools
    missing = [(at, each) for at, each in enumerate(named) if each not in tools]
    if isinstance(tools, Registry):
        missing = [pair for pair in missing if is_glob(pair[1]) or not tools.may_come(pair[1])]
    for at, tool in missing[:MOST_FAULTS]:
        fault = _("No toolkit declares the tool '%(tool)s'.") % {"tool": visible(shorten(tool, 64))}
        yield FieldError(("tools", at), fault + suggestion(tool, tools))


def _skill_fault(pattern: str, shelf: Library) -> str:
    """A glob may match nothing yet, since skills come and go without a restart."""
    if not is_glob(pattern):
        try:
            shelf.skill(pattern)
        except GuidanceError as error:
            return str(error)
    elif not SKILL_PATTERN.fullmatch(pattern):
        fault = _("'%(glob)s' can match no skill. Their names have small letters, digits and -.")
        return fault % {"glob": visible(shorten(pattern, 70))}
    return ""
