"""agents/NAME.md: YAML front matter, then the system prompt."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml
from django.conf import settings
from pydantic import ValidationError

from agentops.home.errors import HomeError, explain
from agentops.home.reading import files_in, read_text
from tools.base.errors import suggestion
from tools.base.limits import TurnLimits
from tools.base.text import visible
from tools.declaration.tool import NAME
from turns.actions.blueprint import Blueprint
from turns.actions.publish import AgentFile
from turns.planners.model.form import FormField
from turns.providers.naming import model_fault

FENCE = re.compile(r"^---[^\S\n]*$\n?", re.MULTILINE)
KNOWN_KEYS = {
    (): [key for key in Blueprint.model_fields if key != "prompt"],
    ("limits",): list(TurnLimits.model_fields),
    ("fields", "*"): list(FormField.model_fields),
}


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last.

    A value stays text until its key says what it is, so `no` and `007` are not false and 7.
    """

    yaml_implicit_resolvers = {
        first: [each for each in resolvers if each[0].endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                problem = f"'{key.value}' is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        mapping = super().construct_mapping(node, deep)
        return {str(key): value for key, value in mapping.items() if value is not None}


class _Dumper(yaml.SafeDumper):
    """Keeps each text on one line, so that none can pass for the closing fence."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


def file_text(blueprint: Blueprint) -> str:
    """What `agents/NAME.md` must hold to give this very definition."""
    keys = blueprint.written
    prompt = keys.pop("prompt")
    keys["fields"] = [_without_blanks(each) for each in keys["fields"]]
    front = yaml.dump(
        _without_blanks(keys), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**31
    )
    return f"---\n{front}---\n{prompt}\n"


def _without_blanks(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in ("", [], {})}


def read_agents(home: Path, tools: Collection[str]) -> list[AgentFile]:
    names = [name for name in files_in(home, "agents", ".md") if Path(name).stem != "README"]
    return [_read_agent(home, name, tools) for name in names]


def _read_agent(home: Path, source: str, tools: Collection[str]) -> AgentFile:
    name = Path(source).stem
    if not NAME.fullmatch(name):
        cause = "The file's name is the agent's. Use 1 to 64 ASCII letters, digits, _ or -."
        raise HomeError(visible(source), cause)
    declared, prompt = split_front_matter(source, read_text(home, source))
    if "prompt" in declared:
        raise HomeError(source, "prompt is not a key. Write the prompt below the front matter.")
    try:
        front = Blueprint.model_validate(declared | {"prompt": prompt})
    except ValidationError as error:
        raise HomeError(source, _counting_from_one(explain(error, KNOWN_KEYS))) from None
    for tool in front.tools:
        if tool not in tools:
            cause = f"tools: No toolkit declares '{visible(tool)}'.{suggestion(tool, tools)}"
            raise HomeError(source, cause)
    if front.model and (fault := model_fault(front.model, settings.PROVIDERS)):
        raise HomeError(source, f"model: {fault}")
    if not prompt:
        raise HomeError(source, "It has no prompt. Write one below the front matter.")
    return AgentFile(name, source, front.definition, front.team)


def _counting_from_one(explanation: str) -> str:
    def place(found: re.Match[str]) -> str:
        return f"field {int(found[1]) + 1}{', ' if found[2] else ''}"

    return re.sub(r"\bfields\.([0-9]+)(\.?)", place, explanation)


def split_front_matter(source: str, text: str) -> tuple[dict[str, Any], str]:
    """The keys that have a value, and the text below them."""
    body = text.lstrip()
    opening = FENCE.match(body)
    if opening is None:
        if re.match(r"[\u2012-\u2015-]+\s*\n\s*(description|model|tools|fields):", body):
            raise HomeError(source, "Front matter begins and ends with three hyphens: ---", 1)
        return {}, text.strip()
    first_line = text.count("\n", 0, len(text) - len(body)) + 1
    closing = FENCE.search(body, opening.end())
    if closing is None:
        raise HomeError(source, "The front matter that begins here has no closing ---", first_line)
    try:
        declared = yaml.load(body[opening.end() : closing.start()], _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = first_line + 1 + (error.problem_mark.line if error.problem_mark else 0)
        cause = f"This is not valid YAML: {error.problem}. Quote text that holds a colon."
        raise HomeError(source, cause, line) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = f"The front matter is not valid YAML: {str(error).splitlines()[0]}."
        raise HomeError(source, cause) from None
    if not isinstance(declared, dict):
        raise HomeError(source, "Write the front matter as `key: value` lines.", first_line + 1)
    return declared, body[closing.end() :].strip()
