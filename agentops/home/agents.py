"""agents/NAME.md: YAML front matter, then the system prompt."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml
from django.conf import settings
from pydantic import Field, ValidationError, field_validator

from agentops.home.config import model_fault
from agentops.home.errors import HomeError, explain
from agentops.home.reading import files_in, read_text
from tools.base.errors import suggestion
from tools.base.limits import SettingsTable, TurnLimits
from tools.base.text import is_storable, visible
from tools.declaration.tool import NAME
from turns.actions.publish import AgentFile, Definition
from turns.models import AgentKind

FENCE = re.compile(r"^---[^\S\n]*$\n?", re.MULTILINE)


class FrontMatter(SettingsTable):
    description: str = ""
    model: str = ""
    tools: list[str] = []
    limits: TurnLimits = TurnLimits()
    owner: str = Field(default="", max_length=150)
    team: str = Field(default="", max_length=120)

    @field_validator("tools", mode="before")
    @classmethod
    def _commas_will_do(cls, tools: Any) -> Any:
        return tools.replace(",", " ").split() if isinstance(tools, str) else tools

    @field_validator("description", "owner", "team")
    @classmethod
    def _storable(cls, text: str) -> str:
        if not is_storable(text):
            raise ValueError("The text holds a NUL or half of a character")
        return text.strip()


KNOWN_KEYS = {(): list(FrontMatter.model_fields), ("limits",): list(TurnLimits.model_fields)}


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                problem = f"'{key.value}' is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_agents(home: Path, tools: Collection[str]) -> list[AgentFile]:
    names = [name for name in files_in(home, "agents", ".md") if Path(name).stem != "README"]
    return [_read_agent(home, name, tools) for name in names]


def _read_agent(home: Path, source: str, tools: Collection[str]) -> AgentFile:
    name = Path(source).stem
    if not NAME.fullmatch(name):
        cause = "The file's name is the agent's. Use 1 to 64 ASCII letters, digits, _ or -."
        raise HomeError(visible(source), cause)
    declared, prompt = split_front_matter(source, read_text(home, source))
    try:
        front = FrontMatter.model_validate(declared)
    except ValidationError as error:
        raise HomeError(source, explain(error, KNOWN_KEYS)) from None
    for tool in front.tools:
        if tool not in tools:
            cause = f"tools: No toolkit declares '{visible(tool)}'.{suggestion(tool, tools)}"
            raise HomeError(source, cause)
    if front.model and (fault := model_fault(front.model, settings.PROVIDERS)):
        raise HomeError(source, f"model: {fault}")
    if not prompt:
        raise HomeError(source, "It has no prompt. Write one below the front matter.")
    definition = Definition(
        kind=AgentKind.MODEL,
        description=front.description,
        prompt=prompt,
        model=front.model or settings.DEFAULT_MODEL,
        tools=list(dict.fromkeys(front.tools)),
        limits_text=front.limits.model_dump_json(exclude_unset=True),
        owner_name=front.owner,
    )
    return AgentFile(name, source, definition, front.team)


def split_front_matter(source: str, text: str) -> tuple[dict[str, Any], str]:
    """The keys that have a value, and the text below them."""
    body = text.lstrip()
    opening = FENCE.match(body)
    if opening is None:
        if re.match(r"[\u2012-\u2015-]+\s*\n\s*(description|model|tools):", body):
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
    keys = {str(key): value for key, value in declared.items() if value is not None}
    return keys, body[closing.end() :].strip()
