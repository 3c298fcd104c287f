"""Reading YAML. Whatever is wrong with the text, the error is a `BadYaml` that knows its line.

Beside its own errors, PyYAML lets out whatever a bad tag, escape or depth makes Python raise.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from tools.base.text import shorten, visible

_HINTS = {
    "mapping values": "Quote text that holds a colon",
    "'\\t'|tab character": "Indent with spaces",
    "alias": "Quote text that begins with *",
}
_NOTICED_LATE = re.compile("flow (seq|map)|quoted scalar|simple key")


class BadYaml(ValueError):
    """Its words have no final stop. `line` counts from 1."""

    def __init__(self, problem: str, line: int, first_line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line
        self.first_line = first_line or line
        """Where a bracket or a quote was opened, since its fault shows only lines later."""


class _Placing(yaml.constructor.SafeConstructor):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):  # As `!!int x` or `!!bool x` raise.
            raise fault_at(node, "the value does not fit its tag") from None

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        try:
            super().flatten_mapping(node)
        except TypeError:  # As the key `!!merge [a]` raises.
            raise fault_at(node, "a key does not fit its tag") from None


class Loader(_Placing, yaml.SafeLoader):
    pass


_Fastest: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class FastLoader(_Placing, _Fastest):  # type: ignore[misc]
    """For large files. Its words for a fault are vaguer."""


def fault_at(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    """For a kind of `Loader` to raise."""
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def line_at(text: str, index: int) -> int:
    """Not YAML's own count, which takes more characters for line ends than an editor does."""
    index = min(index, len(text.removesuffix("\n")))
    return 1 + len(re.findall(r"\r\n?|\n", text[:index]))


def read_nodes(text: str) -> yaml.Node | None:
    """As it was written, with no value made. None if it is empty."""
    with _reading(text, Loader) as loader:
        root: yaml.Node | None = loader.get_single_node()
    return root


def read_values(
    text: str, kind: type[Loader | FastLoader] = Loader
) -> tuple[Any, yaml.Node | None]:
    """Its value, and the nodes that it was made of."""
    with _reading(text, kind) as loader:
        root = loader.get_single_node()
        return loader.construct_document(root) if root else None, root


@contextmanager
def _reading(text: str, kind: type[Any]) -> Iterator[Any]:
    if found := yaml.reader.Reader.NON_PRINTABLE.search(text):  # libyaml would place it by bytes.
        problem = f"it holds U+{ord(found[0]):04X}, which needs an escape, in double quotes"
        raise BadYaml(problem, line_at(text, found.start()))
    loader = kind(text)
    try:
        yield loader
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except RecursionError:
        raise BadYaml("its values are nested too deeply", 1) from None
    except Exception:  # As "\UFFFFFFFF" raises.
        reached = getattr(loader, "index", 0)
        problem = "it holds an escape, a number or a tag that cannot be read"
        raise BadYaml(problem, line_at(text, reached)) from None


def _explained(error: yaml.MarkedYAMLError, text: str) -> BadYaml:
    said = ", ".join(filter(None, [error.context, error.problem]))
    hints = [hint for words, hint in _HINTS.items() if re.search(words, said)]
    line, opened = (
        line_at(text, mark.index) if mark else 1
        for mark in (error.problem_mark, error.context_mark)
    )
    problem = ". ".join([visible(shorten(said, 200)), *hints[:1]])
    return BadYaml(problem, line, opened if _NOTICED_LATE.search(error.context or "") else line)
