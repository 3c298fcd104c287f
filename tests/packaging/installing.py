"""A wheel, installed where neither the checkout nor a development tool can be imported."""

import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = Path(__file__).parents[2]


def build_wheel(folder):
    """By way of the source archive, so that a file missing from either is missed."""
    _run("-m", "build", "--no-isolation", f"--outdir={folder}", PROJECT)
    [wheel] = folder.glob("*.whl")
    return wheel


def install(wheel, folder):
    """Return the `agentops` program. No registry is asked: its dependencies are links to ours."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    _run("-m", "pip", f"--python={python}", "install", "--no-deps", "--no-index", wheel)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    [ours] = metadata.distributions(path=[str(packages)])
    for dependency in needed_by(ours):
        for name in {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(dependency.locate_file(name))
    return folder / "bin" / "agentops"


def needed_by(distribution, extras=()):
    for requirement in map(Requirement, distribution.requires or []):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            dependency = metadata.distribution(requirement.name)
            yield dependency
            yield from needed_by(dependency, requirement.extras)


def _run(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
