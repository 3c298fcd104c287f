"""evals/AGENT/SET/CASE.yaml: one evaluation case."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from agentops.home.errors import HomeError
from agentops.home.reading import LARGEST_FILE, files_in, read_text
from tools.base.errors import Invalid, suggestion
from tools.base.text import visible
from tools.base.yaml_text import BadYaml, line_at, read_nodes
from turns.actions.design import find_version
from turns.evals.cases import name_fault
from turns.evals.documents import Bare, Document, keys_of
from turns.evals.filing import CaseFile, hand_over
from turns.models import Agent
from turns.models.evaluation import EvalCase

FOLDER = "evals"
MOST_VALUES, MOST_CHARACTERS = 500_000, 4 * LARGEST_FILE
NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
BARE = re.compile(f"{NUMBER}|true|True|TRUE|false|False|FALSE")
YAMLS_OWN = "tag:yaml.org,2002:"

Place = tuple[str, ...]


class _Reader:
    """Keeps the line of each key. Only JSON's spellings are not text, so `no` and `007` are."""

    def __init__(self, file: str) -> None:
        self.file, self.lines = file, dict[Place, int]()
        self.characters = 0

    def read(self, text: str) -> object:
        try:
            node = read_nodes(text)
        except BadYaml as error:
            cause, line = f"This is not valid YAML: {error}.", error.line
            if odd := re.search(r"(^ *|:)\xa0", text, re.MULTILINE):  # As from a web page.
                cause += " Replace the no-break space in this line with a plain one."
                line = line_at(text, odd.end())
            raise HomeError(self.file, cause, line) from None
        if node is None:
            raise HomeError(self.file, "It is empty. Give a message or input, and expect.", 1)
        self.lines[()] = node.start_mark.line + 1
        try:
            return self._value(node, ())
        except RecursionError:  # An alias can stand within what it names.
            raise HomeError(self.file, "It is nested too deeply.") from None

    def _value(self, node: yaml.Node, place: Place) -> Any:
        if len(self.lines) > MOST_VALUES:  # Aliases can multiply a small file.
            raise HomeError(self.file, f"It holds more than {MOST_VALUES:,} values.")
        self.characters += len(node.value) + len(place[-1] if place else "")
        if self.characters > MOST_CHARACTERS:
            raise HomeError(self.file, f"It holds more than {MOST_CHARACTERS:,} characters.")
        if not node.tag.startswith(YAMLS_OWN):
            cause = f"Put quotes around text that begins with {visible(node.tag)}"
            raise HomeError(self.file, cause, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self._at(each, each, (*place, str(at))) for at, each in enumerate(node.value)]
        if node.tag == f"{YAMLS_OWN}null":
            return None
        is_bare = isinstance(node, yaml.ScalarNode) and not node.style
        return Bare(node.value) if is_bare and BARE.fullmatch(node.value) else node.value

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        found = {}
        for key, each in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode) or key.tag == f"{YAMLS_OWN}merge":
                raise HomeError(self.file, "A key must be a plain name.", line)
            if key.value in found:
                raise HomeError(self.file, f"'{visible(key.value)}' is set twice.", line)
            found[key.value] = self._at(key, each, (*place, key.value))
        return found

    def _at(self, marker: yaml.Node, node: yaml.Node, place: Place) -> Any:
        self.lines[place] = marker.start_mark.line + 1
        return self._value(node, place)

    def error_for(self, invalid: Invalid) -> HomeError:
        # A misspelt key also leaves one missing, and it is the misspelling that has a line.
        fault = max(invalid.fields, key=lambda each: tuple(map(str, each.path)) in self.lines)
        place = tuple(map(str, fault.path))
        keys = ".".join(part for part in fault.path if isinstance(part, str))
        while place not in self.lines:
            place = place[:-1]
        cause = f"{visible(keys)}: {fault.message}" if keys else fault.message
        return HomeError(self.file, cause, self.lines[place])


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if tag == f"{YAMLS_OWN}str":
            if not value.replace("\n", "").isprintable() or BARE.fullmatch(value):
                style = '"'
            elif "\n" in value:
                style = "|"
        return super().represent_scalar(tag, value, style)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def read_cases(home: Path, agent_name: str = "", set_name: str = "") -> list[CaseFile]:
    """All, or one agent's, or those of the sets of one name. The home must have been loaded."""
    agents = {agent.name: agent for agent in Agent.objects.exclude(current_version=None)}
    found: dict[str, CaseFile] = {}
    for name in _folders_in(home, FOLDER, agent_name):
        if name not in agents:
            cause = f"There is no agent of that name.{suggestion(name, agents)}"
            raise HomeError(visible(f"{FOLDER}/{name}"), cause)
        for cases in _folders_in(home, f"{FOLDER}/{name}", set_name):
            for file in _files_in(home, f"{FOLDER}/{name}/{cases}"):
                case = parse_case(file, read_text(home, file), agents[name])
                if (first := found.setdefault(file.rpartition(".")[0].lower(), case)) is not case:
                    raise HomeError(file, f"{first.file} has the same name. Rename one.")
    return list(found.values())


def parse_case(file: str, text: str, agent: Agent) -> CaseFile:
    set_name, name = Path(file).parent.name, Path(file).stem
    if fault := name_fault(set_name) or name_fault(name):
        raise HomeError(visible(file), f"Its name is the case's, its folder's the set's. {fault}")
    reader = _Reader(file)
    try:
        document = Document.read(reader.read(text))
        columns = document.columns(find_version(agent))
    except Invalid as invalid:
        raise reader.error_for(invalid) from None
    return CaseFile(file, agent, set_name, name, document.turn, columns)


def export_case(home: Path, case: EvalCase) -> str:
    """Write a case of the console's, and return the file, which owns it from now on."""
    file = f"{FOLDER}/{case.set}/{case.name}.yaml"
    try:
        keys = keys_of(case)
    except Invalid as invalid:
        raise HomeError(file, str(invalid)) from None
    text = yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    if len(text.encode()) > LARGEST_FILE:
        raise HomeError(file, "It would be larger than 2 MB, the limit for a file in the home.")
    columns = parse_case(file, text, case.set.agent).columns  # Write none that cannot be read.
    try:
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        with (home / file).open("x", encoding="utf-8", newline="\n") as target:
            target.write(text)
    except OSError as error:
        raise HomeError(file, f"Cannot write it: {error.strerror}.") from None
    hand_over(case, file, columns)
    return file


def _files_in(home: Path, folder: str) -> list[str]:
    """A case in a folder that is not read would pass for one that holds."""
    files = _yaml_in(home, folder)
    for inner in _subfolders(home / folder):
        if deeper := next(inner.rglob("*.y*ml"), None):
            raise _misplaced(deeper.relative_to(home).as_posix())
    return files


def _folders_in(home: Path, folder: str, wanted: str) -> list[str]:
    if strays := _yaml_in(home, folder):
        raise _misplaced(strays[0])
    names = [each.name for each in _subfolders(home / folder)]
    return [name for name in names if wanted.lower() in ("", name.lower())]


def _yaml_in(home: Path, folder: str) -> list[str]:
    for other in files_in(home, folder, ".json"):
        raise HomeError(visible(other), "Rename it so that it ends in .yaml. JSON is valid there.")
    return sorted(files_in(home, folder, ".yaml") + files_in(home, folder, ".yml"))


def _subfolders(folder: Path) -> Iterator[Path]:
    return (each for each in sorted(folder.glob("[!._]*")) if each.is_dir())


def _misplaced(file: str) -> HomeError:
    return HomeError(visible(file), f"Move it to {FOLDER}/AGENT/SET/, where cases are read.")
