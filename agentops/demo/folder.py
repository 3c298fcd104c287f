"""Where the demo lives. It makes logins, so it must never settle in somebody's real home."""

import os
from pathlib import Path

from agentops.home.config import FILE, read_config
from agentops.home.errors import HomeError
from agentops.home.location import VARIABLE
from agentops.management.scaffold import write_home

DEFAULT = "agentops-demo"
TEMPLATE = Path(__file__).parent / "home"
PARTS_OF_A_HOME = (FILE, "agents", "roles", "skills", "toolkits", "var")


def make_demo_home() -> Path:
    """Return the demo's home. One that exists is left as its user changed it."""
    home = Path(os.environ.get(VARIABLE) or DEFAULT).expanduser().resolve()
    if not any(os.path.lexists(home / part) for part in PARTS_OF_A_HOME):
        write_home(home, TEMPLATE)
    elif not read_config(home).demo:
        remedy = "Unset it, or point it at" if os.environ.get(VARIABLE) else "Point it at"
        raise HomeError(
            VARIABLE,
            f"{home} is a home, but not the demo's, and was left alone. {remedy} a new folder.",
        )
    return home
