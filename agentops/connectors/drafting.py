"""The scratch folder in which the coding agent writes a connector."""

import keyword
import re
import tempfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from tools.base.errors import Invalid
from tools.base.limits import MB
from tools.base.text import visible
from tools.workspaces.connector import OURS
from tools.workspaces.editing import Text
from tools.workspaces.errors import WorkspaceError

LONGEST_DESCRIPTION = 2 * MB
REFERENCE = ["connector", "interface", "errors", "settings", "by_shell/channel", "hosted/e2b"]


@dataclass(frozen=True)
class Draft:
    name: str
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / f"{self.name}.py"

    @property
    def prompt(self) -> str:
        return f"Write the connector {self.file.name} from api.md, as AGENTS.md describes."

    @property
    def check(self) -> str:
        return f"python3 -I check.py {self.name}"


def lay_out(name: str, docs: Path) -> Draft:
    """Outside the home, so that nothing the agent writes can be loaded by mistake."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name) or keyword.iskeyword(name):
        raise Invalid("Name it like a Python module: up to 32 lower-case letters, digits and _.")
    if name in OURS or name == "check":
        raise Invalid(f"The name {name} is taken. Choose another.")
    description = _description(docs)
    folder = Path(tempfile.mkdtemp(prefix=f"agentops-connector-{name}-"))
    (folder / "api.md").write_text(description, encoding="utf-8")
    recipe = Template((files(__package__) / "recipe.md").read_text(encoding="utf-8"))
    (folder / "AGENTS.md").write_text(recipe.substitute(name=name), encoding="utf-8")
    (folder / "check.py").write_bytes((files(__package__) / "shape.py").read_bytes())
    (folder / "reference").mkdir()
    for module in REFERENCE:
        source = (files("tools.workspaces") / f"{module}.py").read_bytes()
        (folder / "reference" / f"{Path(module).name}.py").write_bytes(source)
    return Draft(name, folder)


def _description(docs: Path) -> str:
    name = visible(str(docs))
    try:
        with docs.open("rb") as file:
            content = file.read(LONGEST_DESCRIPTION + 1)
        if len(content) > LONGEST_DESCRIPTION:
            raise Invalid(f"{name} is over 2 MB. Keep the parts on sandboxes, commands and files.")
        text = Text.of(str(docs), content).readable
    except OSError as error:
        raise Invalid(f"Cannot read {name}: {error.strerror}.") from None
    except WorkspaceError:
        raise Invalid(f"{name} is not text. Save the API's description as text.") from None
    if not text.strip():
        raise Invalid(f"{name} is empty. Put the API's description in it.")
    return text
