"""A Markdown file that opens with YAML. It remembers where each key stood, for its errors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from agentops.home.errors import HomeError, KnownKeys, in_words
from agentops.home.reading import read_text
from tools.base.yaml_text import BadYaml, Loader, fault_at, line_at, read_values

Shape = TypeVar("Shape", bound=BaseModel)
KeyPath = Sequence[str | int]

FENCE = re.compile(r"^---[^\S\n]*$\n?", re.MULTILINE)
OTHER_DASHES = re.compile(
    r"[\u2012-\u2015-]+\s*\n\s*(name|description|model|tools|fields|role|skills):"
)
NO_BREAK_SPACE = re.compile(r"^[\w-]+:\xa0", re.MULTILINE)
MOST_FAULTS = 5


class _Loader(Loader):
    """Refuses a repeated key, where YAML would silently keep the last.

    A value stays text until its key says what it is, so `no` and `007` are not false and 7.
    """

    yaml_implicit_resolvers = {
        first: [each for each in resolvers if each[0].endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(self._without_twins(node), deep)
        return {str(key): value for key, value in mapping.items() if value is not None}

    def _without_twins(self, node: yaml.MappingNode) -> yaml.MappingNode:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise fault_at(key, f"'{key.value}' is set twice")
                seen.add(key.value)
        return node


@dataclass(frozen=True)
class Document:
    source: str
    keys: dict[str, Any]
    """Those that have a value."""
    body: str
    root: yaml.Node | None = None
    front: str = ""
    first_line: int = 1
    """Of the opening fence."""

    def read_as(self, shape: type[Shape], known_keys: KnownKeys, **more: Any) -> Shape:
        try:
            return shape.model_validate(self.keys | more)
        except ValidationError as error:
            found = [(each["loc"], in_words(each, known_keys)) for each in error.errors()]
            raise self.faults(found) from None

    def fault(self, path: KeyPath, cause: str) -> HomeError:
        return self.faults([(path, cause)])

    def faults(self, found: Iterable[tuple[KeyPath, str]]) -> HomeError:
        """One error for them all, from the top of the file down."""
        placed = [(self._line_of(path), _counting_from_one(cause)) for path, cause in found]
        (line, cause), *others = sorted(placed, key=lambda each: each[0])[:MOST_FAULTS]
        rest = [words if at == line else f"Line {at}: {words}" for at, words in others]
        return HomeError(self.source, " ".join([cause, *rest]), line)

    def node(self, key: str) -> yaml.Node | None:
        """The value as it was written."""
        found = _children(self.root).get(key)
        return found[1] if found else None

    def _line_of(self, path: KeyPath) -> int:
        """For a key that is missing, the line of what should hold it."""
        node, line = self.root, self.first_line
        for step in path:
            if (found := _children(node).get(step)) is None:
                break
            line, node = self.first_line + line_at(self.front, found[0].start_mark.index), found[1]
        return line


def _children(node: yaml.Node | None) -> Mapping[str | int, tuple[yaml.Node, yaml.Node]]:
    """Each as the node that it begins with, and its value."""
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {at: (each, each) for at, each in enumerate(node.value)}
    return {}


def _counting_from_one(cause: str) -> str:
    def place(found: re.Match[str]) -> str:
        return f"field {int(found[1]) + 1}{', ' if found[2] else ''}"

    return re.sub(r"^fields\.([0-9]+)(\.?)", place, cause)


def read_document(home: Path, source: str) -> Document:
    text = read_text(home, source)
    rest = text.lstrip()
    first_line = text.count("\n", 0, len(text) - len(rest)) + 1
    if (opening := FENCE.match(rest)) is None:
        if OTHER_DASHES.match(rest):
            cause = "Front matter begins and ends with three hyphens: ---"
            raise HomeError(source, cause, first_line)
        return Document(source, {}, text.strip())
    if (closing := FENCE.search(rest, opening.end())) is None:
        raise HomeError(source, "The front matter that begins here has no closing ---", first_line)
    front = rest[opening.end() : closing.start()]
    if pasted := NO_BREAK_SPACE.search(front):
        cause = "It has a no-break space (U+00A0) where YAML needs a plain one. Type that again."
        raise HomeError(source, cause, first_line + line_at(front, pasted.start()))
    try:
        keys, root = read_values(front, _Loader)
    except BadYaml as error:
        line = first_line + error.first_line
        raise HomeError(source, f"This is not valid YAML: {error}.", line) from None
    if not isinstance(keys := keys or {}, dict):
        raise HomeError(source, "Write the front matter as `key: value` lines.", first_line + 1)
    return Document(source, keys, rest[closing.end() :].strip(), root, front, first_line)
