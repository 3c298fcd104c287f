"""Writing a new home from a folder of ours: all of it or nothing, and never over a file."""

from contextlib import ExitStack, suppress
from os.path import lexists
from pathlib import Path

from agentops.home.errors import HomeError

GITIGNORE = Path(".gitignore")
IGNORED = b"# The database, the secret key and artifacts.\nvar/\n__pycache__/\n"


def write_home(home: Path, template: Path) -> list[Path]:
    """Return the files written. A .gitignore that is already there is left as it is."""
    files = _read(template)
    if taken := [str(name) for name in files if lexists(home / name)]:
        cause = f"It already has {', '.join(taken)}. Nothing was written. Choose another folder."
        raise HomeError(str(home), cause)
    if not lexists(home / GITIGNORE):
        files[GITIGNORE] = IGNORED
    try:
        with ExitStack() as undo:
            for name, content in files.items():
                _make_folder((home / name).parent, undo)
                with (home / name).open("xb") as file:
                    undo.callback((home / name).unlink)
                    file.write(content)
            undo.pop_all()
    except OSError as error:
        cause = f"Cannot write here: {error.strerror}. Nothing was written."
        raise HomeError(str(error.filename or home), cause) from None
    return sorted(files)


def _read(template: Path) -> dict[Path, bytes]:
    # An installer compiles the toolkits that it finds in our package.
    paths = (each for each in template.rglob("*") if each.is_file() and each.suffix != ".pyc")
    return {path.relative_to(template): path.read_bytes() for path in sorted(paths)}


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for each in (*reversed(folder.parents), folder):
        with suppress(FileExistsError):
            each.mkdir()
            undo.callback(each.rmdir)
