import os
from contextlib import suppress
from pathlib import Path

from agentops.home.errors import HomeError
from tools.base.paths import expanded

VARIABLE = "AGENTOPS_HOME"


def find_home() -> Path:
    """The folder that `AGENTOPS_HOME` names, else the current one."""
    home = expanded(os.environ.get(VARIABLE) or ".").resolve()
    if not home.is_dir():
        raise HomeError(VARIABLE, f"{home} is not a folder. Make a home with `agentops init DIR`.")
    return home


def make_var(home: Path) -> Path:
    """The folder for the database and secrets, which only its owner may read."""
    var = home / "var"
    try:
        var.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise HomeError(str(var), f"Cannot make this folder: {error.strerror}.") from None
    with suppress(OSError), (var / ".gitignore").open("x") as ignored:
        ignored.write("*\n")  # A home may be any repository, and this holds its keys.
    return var
