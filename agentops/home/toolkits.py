"""toolkits/NAME.py: the user's tools, playbooks and connectors, imported as `toolkits`."""

import importlib
import importlib.abc
import importlib.machinery
import inspect
import io
import linecache
import sys
import traceback
from abc import ABCMeta
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from agentops.home.errors import HomeError
from agentops.home.reading import files_in, read_text
from tools.base.errors import DeclarationError
from tools.base.text import describe
from tools.declaration.tool import AnyTool, Tool
from tools.workspaces.connector import OURS, Connector
from turns.planners.playbook.declaration import Playbook

PACKAGE = "toolkits"


@dataclass
class Toolkits:
    tools: dict[str, AnyTool] = field(default_factory=dict)
    playbooks: dict[str, Playbook] = field(default_factory=dict)
    connectors: dict[str, type[Connector]] = field(default_factory=dict)
    sources: dict[AnyTool | Playbook, str] = field(default_factory=dict)


def import_toolkits(home: Path) -> Toolkits:
    _install_package(home)
    found = Toolkits()
    for source in files_in(home, PACKAGE, ".py"):
        for declared in vars(_import(home, source)).values():
            if isinstance(declared, Tool):
                _add(found, found.tools, declared, source, "tool")
            elif isinstance(declared, Playbook):
                _add(found, found.playbooks, declared, source, "playbook")
            elif isinstance(declared, ABCMeta) and issubclass(declared, Connector):
                _add_connector(found, declared, source)
    return found


def _add(
    found: Toolkits, named: dict[str, Any], declared: AnyTool | Playbook, source: str, noun: str
) -> None:
    first = named.setdefault(declared.name, declared)
    if first is not declared:
        cause = f"{found.sources[first]} also declares a {noun} named {declared.name}. Rename one."
        raise HomeError(source, cause)
    if declared not in found.sources or declared.function.__module__ == _module_name(source):
        found.sources[declared] = source


def _add_connector(found: Toolkits, declared: type[Connector], source: str) -> None:
    name, called = getattr(declared, "name", None), declared.__name__
    is_only_a_base = name is None and inspect.isabstract(declared)
    if is_only_a_base or declared.__module__.startswith("tools."):
        return
    if not isinstance(name, str) or not name or name in OURS:
        raise HomeError(source, f'Give the connector {called} a name of its own: name = "acme".')
    if missing := ", ".join(sorted(declared.__abstractmethods__)):
        raise HomeError(source, f"The connector {called} must define {missing}.")
    if (first := found.connectors.setdefault(name, declared)) is not declared:
        cause = f"The connectors {first.__name__} and {called} are both named {name}. Rename one."
        raise HomeError(source, cause)


def _module_name(source: str) -> str:
    return f"{PACKAGE}.{Path(source).stem}"


def _import(home: Path, source: str) -> ModuleType:
    if "." in Path(source).stem or not source.endswith(".py"):
        raise HomeError(source, "Name a toolkit like orders.py: one dot, and a lower-case .py.")
    try:
        return importlib.import_module(_module_name(source))
    except HomeError:
        raise
    except (Exception, SystemExit) as error:
        place, line = _place(home, error) or (source, None)
        raise HomeError(place, _cause(home, error), line) from None


def _place(home: Path, error: BaseException) -> tuple[str, int | None] | None:
    """The deepest line of the user's own code."""
    frames = [(each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
    own = [(Path(file), line) for file, line in frames if Path(file).is_relative_to(home / PACKAGE)]
    return (str(own[-1][0].relative_to(home)), own[-1][1]) if own else None


def _cause(home: Path, error: BaseException) -> str:
    if isinstance(error, DeclarationError):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    if isinstance(error, ModuleNotFoundError) and (home / PACKAGE / f"{error.name}.py").exists():
        return f"Import a neighbour as `from {PACKAGE} import {error.name}`."
    return describe(error)


def _install_package(home: Path) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    sys.meta_path[:] = [_Finder(home), *(f for f in sys.meta_path if not isinstance(f, _Finder))]
    importlib.invalidate_caches()


class _Finder(importlib.abc.MetaPathFinder):
    """Finds `toolkits` without putting the home on `sys.path`, where it could shadow `tools`."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] != PACKAGE:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path or [str(self._home)])
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin, self._home)
        elif spec and spec.submodule_search_locations is not None:
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


class _Loader(importlib.machinery.SourceFileLoader):
    """Reads code as every home file is read, and leaves no bytecode that could go stale."""

    def __init__(self, name: str, path: str, home: Path) -> None:
        super().__init__(name, path)
        self._home = home

    def get_source(self, name: str) -> str:
        return read_text(self._home, str(Path(self.path).relative_to(self._home)))

    def get_code(self, name: str) -> CodeType:
        source = self.get_source(name).removesuffix("\n") + "\n"
        # Tracebacks and digests then quote the code that runs, whatever becomes of its file.
        linecache.cache[self.path] = (len(source), None, io.StringIO(source).readlines(), self.path)
        return compile(source, self.path, "exec", dont_inherit=True)
