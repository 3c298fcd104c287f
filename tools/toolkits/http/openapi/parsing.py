"""From a file's bytes to JSON data."""

import json
import re
from typing import Any

import yaml

from tools.base.errors import DeclarationError
from tools.base.text import describe
from tools.base.yaml_text import BadYaml, FastLoader, read_values

# OpenAPI asks for YAML 1.2. By 1.1, the country NO is false, 12:30 is 750, and 2024-01-31 a date.
PLAIN_VALUES = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": "<<",
}
ON, OFF = ("true", "yes", "on"), ("false", "no", "off")
MOST_GROWTH, VALUE_BYTES = 100, 50
"""Aliases may make a file so many times larger. Each value counts so much, beside its text."""


class _Loader(FastLoader):
    yaml_implicit_resolvers = {
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z"))
            for tag, pattern in PLAIN_VALUES.items()
        ]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """A key is always text, as an unquoted 200 or a property named null must be."""
        self.flatten_mapping(node)
        return {str(key.value): self.construct_object(each, deep) for key, each in node.value}


def parsed(content: bytes) -> Any:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise DeclarationError("It is not UTF-8 text. Save it again as UTF-8.") from None
    is_json = text.lstrip().startswith(("{", "//", "/*"))
    try:
        root = json.loads(text) if is_json else read_values(text, _Loader)[0]
        size = 0 if is_json else _written_out(root, {})
    except json.JSONDecodeError as error:
        raise DeclarationError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
    except BadYaml as error:
        raise DeclarationError(f"Line {error.line} is not valid YAML: {error}.") from None
    except (RecursionError, ValueError) as error:  # Endless depth, or a number of endless digits.
        raise DeclarationError(f"It cannot be read: {describe(error).splitlines()[0]}.") from None
    if size > MOST_GROWTH * max(len(text), 100_000):
        raise DeclarationError("Its aliases repeat too much. Use $ref in their place.")
    return root


def _written_out(value: object, known: dict[int, int]) -> int:
    """Its size with each alias replaced, as it would be in a tool's schema."""
    if not isinstance(value, dict | list | tuple | set):
        return VALUE_BYTES + (len(value) if isinstance(value, str | bytes) else 0)
    if id(value) not in known:
        known[id(value)] = 0  # One that holds itself is refused later, if it is chosen.
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = VALUE_BYTES + sum(_written_out(each, known) for each in parts)
    return known[id(value)]


def is_on(switch: object) -> bool:
    """People write `required: yes`, too."""
    return str(switch).lower() in ON
