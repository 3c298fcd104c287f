"""The tools that this process has loaded from the home folder, by name."""

import re
from collections.abc import ItemsView, Iterable, Iterator, Mapping, MutableMapping, ValuesView
from fnmatch import fnmatchcase

from tools.declaration.sources import ToolSource
from tools.declaration.tool import AnyTool


class Registry(MutableMapping[str, AnyTool]):
    """Declared tools, and those that the sources list at this moment."""

    def __init__(self, tools: Mapping[str, AnyTool] | None = None) -> None:
        self._declared: dict[str, AnyTool] = {}
        self.sources: dict[str, ToolSource] = {}
        self.reserved: dict[str, AnyTool] = {}
        """For one of our own playbooks. They are found by name, and are in no list or copy."""
        if isinstance(tools, Registry):
            self._declared, self.sources = dict(tools._declared), dict(tools.sources)
        else:
            self.update(tools or {})

    def __getitem__(self, name: str) -> AnyTool:
        source = self.source_of(name)
        if source:
            return source.state.tools[name]
        return self._declared.get(name) or self.reserved[name]

    def __setitem__(self, name: str, tool: AnyTool | ToolSource) -> None:
        if isinstance(tool, ToolSource):
            self.sources[tool.prefix] = tool
        elif not getattr(tool, "source", None):  # Its source will always have the latest.
            self._declared[name] = tool

    def __delitem__(self, name: str) -> None:
        del self._declared[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._snapshot())

    def __len__(self) -> int:
        return len(self._snapshot())

    def items(self) -> ItemsView[str, AnyTool]:
        return self._snapshot().items()

    def values(self) -> ValuesView[AnyTool]:
        return self._snapshot().values()

    def _snapshot(self) -> dict[str, AnyTool]:
        """A source can withdraw a tool while someone goes through them."""
        listed = (pair for each in self.sources.values() for pair in each.state.tools.items())
        return dict(listed) | self._declared

    def clear(self) -> None:
        self._declared, self.sources, self.reserved = {}, {}, {}

    def source_of(self, name: str) -> ToolSource | None:
        """None for a declared tool, even one that replaces a source's."""
        if not self.sources or name in self._declared:
            return None
        prefix, parting, _ = str(name).partition("__")
        return self.sources.get(prefix) if parting else None

    def why_off(self, name: str) -> str:
        source = self.source_of(name)
        return source.state.why_off(name) if source else ""

    def names_ever_listed(self) -> list[str]:
        """Also those that a source has withdrawn, whose past calls still count."""
        left_out = (name for each in self.sources.values() for name in each.state.left_out)
        return [*self, *self.reserved, *left_out]

    def reserved_among(self, globs: Iterable[str]) -> dict[str, AnyTool]:
        """Those that are named on purpose, and not replaced."""
        named = [glob for glob in globs if glob != "*"]
        return {n: self[n] for n in self.reserved if any(fnmatchcase(n, glob) for glob in named)}

    def may_come(self, glob: str) -> bool:
        """Whether a source that is out of reach could list such a tool, or one has left it out."""
        for source in self.sources.values():
            state = source.state
            if state.problem and _could_begin_with(glob, f"{source.prefix}__"):
                return True
            if any(fnmatchcase(name, glob) for name in state.left_out):
                return True
        return False

    def is_unsettled(self, name: str) -> bool:
        """Whether its schema is out of our hands: it cannot be confirmed, or is changed or new."""
        source = self.source_of(name)
        return bool(source and (source.state.problem or name in source.state.changed))


def _could_begin_with(glob: str, start: str) -> bool:
    fixed, *rest = re.split(r"[*?\[]", glob, maxsplit=1)
    return fixed.startswith(start) or (bool(rest) and start.startswith(fixed))


loaded_tools = Registry()
