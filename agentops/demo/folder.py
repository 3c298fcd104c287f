"""Where the demo lives. It makes logins, so it must never settle in somebody's real home."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from agentops.home.config import FILE, read_config
from agentops.home.errors import HomeError
from agentops.home.location import VARIABLE
from agentops.management.scaffold import write_home
from tools.base.paths import expanded

DEFAULT = "agentops-demo"
TEMPLATE = Path(__file__).parent / "home"
OFFICE = Path(__file__).parent / "office"
"""What the home also gets where the `documents` extra is installed."""
PARTS_OF_A_HOME = (FILE, "agents", "roles", "skills", "toolkits", "var")


def make_demo_home() -> Path:
    """Return the demo's home. One that exists is left as its user changed it."""
    home = expanded(os.environ.get(VARIABLE) or DEFAULT).resolve()
    if not any(os.path.lexists(home / part) for part in PARTS_OF_A_HOME):
        with TemporaryDirectory() as scratch:
            write_home(home, _assembled(Path(scratch) / "home"))
    elif not read_config(home).demo:
        remedy = "Unset it, or point it at" if os.environ.get(VARIABLE) else "Point it at"
        raise HomeError(
            VARIABLE,
            f"{home} is a home, but not the demo's, and was left alone. {remedy} a new folder.",
        )
    return home


def has_documents_extra() -> bool:
    return all(map(find_spec, ("docx", "reportlab")))


def _assembled(draft: Path) -> Path:
    shutil.copytree(TEMPLATE, draft, copy_function=shutil.copyfile)
    if has_documents_extra():
        from agentops.demo.samples import write_samples

        shutil.copytree(OFFICE, draft, dirs_exist_ok=True)
        more = draft / "settings.toml"
        (draft / FILE).write_bytes((draft / FILE).read_bytes() + more.read_bytes())
        more.unlink()
        write_samples(draft / "office")
    return draft
