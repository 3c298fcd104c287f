"""agents/NAME.md: YAML front matter, then the system prompt."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from agentops.home.errors import HomeError, KnownKeys
from agentops.home.front_matter import Document, read_document
from agentops.home.guidance import HomeLibrary
from agentops.home.reading import files_in
from tools.base.errors import FieldError
from tools.base.limits import TurnLimits
from tools.base.text import visible
from tools.declaration.tool import NAME
from turns.actions.blueprint import Blueprint
from turns.actions.output_schema import NOT_TEXT, json_of
from turns.actions.publish import AgentFile
from turns.actions.references import faults_of
from turns.guidance.library import ALL_SKILLS
from turns.planners.model.form import FormField

KNOWN_KEYS: KnownKeys = {
    (): [key for key in Blueprint.model_fields if key != "prompt"],
    ("limits",): list(TurnLimits.model_fields),
    ("fields", "*"): list(FormField.model_fields),
}


class _Dumper(yaml.SafeDumper):
    """Keeps each text on one line, so that none can pass for the closing fence, or a number."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        is_misread = tag.endswith(":str") and NOT_TEXT.fullmatch(value)
        needs_quotes = is_misread or not value.isprintable()
        return super().represent_scalar(tag, value, '"' if needs_quotes else style)


def file_text(blueprint: Blueprint) -> str:
    """What `agents/NAME.md` must hold to give this very definition."""
    keys = blueprint.written
    prompt = keys.pop("prompt")
    keys["fields"] = [_without_blanks(each) for each in keys["fields"]]
    skills, keys = keys.pop("skills"), _without_blanks(keys)
    if skills != [ALL_SKILLS]:  # An empty list is no blank: it means none.
        keys["skills"] = skills
    front = yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**31)
    return f"---\n{front}---\n{prompt}\n"


def _without_blanks(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in (None, "", [], {})}


def read_agents(home: Path, tools: Collection[str]) -> list[AgentFile]:
    names = [name for name in files_in(home, "agents", ".md") if Path(name).stem != "README"]
    return [_read_agent(home, name, tools) for name in names]


def _read_agent(home: Path, source: str, tools: Collection[str]) -> AgentFile:
    name = Path(source).stem
    if not NAME.fullmatch(name):
        cause = "The file's name is the agent's. Use 1 to 64 ASCII letters, digits, _ or -."
        raise HomeError(visible(source), cause)
    document = read_document(home, source)
    if "prompt" in document.keys:
        cause = "prompt is not a key. Write the prompt below the front matter."
        raise document.fault(["prompt"], cause)
    schema = _output_schema(document)
    front = document.read_as(Blueprint, KNOWN_KEYS, prompt=document.body, output_schema=schema)
    definition = front.definition
    if faults := list(faults_of(definition, tools, HomeLibrary(home))):
        raise document.faults((each.path, with_its_key(each)) for each in faults)
    if not front.prompt:
        raise HomeError(source, "It has no prompt. Write one below the front matter.")
    return AgentFile(name, source, definition, front.team)


def with_its_key(fault: FieldError) -> str:
    keys = ".".join(each for each in fault.path if isinstance(each, str))
    return f"{visible(keys)}: {fault.message}"


def _output_schema(document: Document) -> object:
    """Read anew, since within a schema no key can say what type a value has."""
    try:
        return json_of(node) if (node := document.node("output_schema")) else None
    except ValueError as error:
        raise document.fault(["output_schema"], f"output_schema: {error}.") from None
